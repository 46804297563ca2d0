import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { sha256 } from '#domain/ids';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** Tells this process from a later one that was given the same pid. */
  birth: string;
  /** Only good for telling which of two is older. */
  bornAt: number;
  zombie: boolean;
  carries(marker: string): boolean;
}

const HAS_PROC = existsSync('/proc/self/stat');

export const listProcesses = (): ProcessEntry[] => (HAS_PROC ? listFromProc() : listFromPs());

export const findProcess = (pid: number): ProcessEntry | undefined =>
  HAS_PROC ? entryFromProc(String(pid)) : listFromPs().find((entry) => entry.pid === pid);

let boot: string | undefined;
function bootId(): string {
  boot ??= readOrEmpty('/proc/sys/kernel/random/boot_id').trim();
  return boot;
}

/** The same for processes that can see and signal each other, so each container is a machine of its own. */
export function thisMachine(): string {
  try {
    return `${bootId()}/${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return hostname();
  }
}

const limitMark = (marker: string) => 2 ** 48 + Number.parseInt(sha256(marker).slice(0, 12), 16);

/**
 * Marks this process, and all that it starts from now on, in a way that survives a cleared environment or
 * a daemon's new title: by its limit on file locks, which Linux passes on and does not enforce.
 */
export function markDescendants(marker: string): void {
  if (HAS_PROC) spawnSync('prlimit', ['--pid', String(process.pid), `--locks=${limitMark(marker)}:`]);
}

/** A process may end, or belong to someone else, between listing it and reading it. */
function readOrEmpty(path: string): string {
  try {
    // Node has a fast path for this encoding alone.
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

const listFromProc = () => readdirSync('/proc').flatMap((name) => entryFromProc(name) ?? []);

function entryFromProc(name: string): ProcessEntry | undefined {
  const stat = /^\d+$/.test(name) ? readOrEmpty(`/proc/${name}/stat`) : '';
  if (stat === '') return undefined;
  // The command name comes first, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return {
    pid: Number(name),
    parent: Number(fields[1]),
    group: Number(fields[2]),
    birth: `${bootId()}/${fields[19]}`,
    bornAt: Number(fields[19]),
    zombie: fields[0] === 'Z',
    carries: (marker) =>
      readOrEmpty(`/proc/${name}/environ`).includes(marker) ||
      new RegExp(`^Max file locks +${limitMark(marker)} `, 'm').test(readOrEmpty(`/proc/${name}/limits`)),
  };
}

/** For macOS, where -E appends each process's environment to its command. */
function listFromPs(): ProcessEntry[] {
  const table = execFileSync('/bin/ps', ['-axwwE', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: 256 * 1024 * 1024,
  });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.{24})(.*)$/gm)].map(
    ([, pid, parent, group, state = '', birth = '', command = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      birth,
      // `ps` gives the wall clock, which can be set back, so no process counts as too old.
      bornAt: 0,
      zombie: state.startsWith('Z'),
      carries: (marker) => command.includes(marker),
    }),
  );
}
