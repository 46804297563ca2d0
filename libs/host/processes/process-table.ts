import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { sha256 } from '#domain/ids';
import { hasVariable, type PsQuery } from '#domain/processes/ps-listing';
import { readOrEmpty } from '#stores/files/if-possible';
import { askPs } from './ps';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** Tells this process from a later one that was given the same pid. */
  birth: string;
  /** Only good for telling which of two is older. */
  bornAt: number;
  zombie: boolean;
  stopped: boolean;
  carries(marker: string): boolean;
}

const HAS_PROC = existsSync('/proc/self/stat');

/** `ps` reads every process's environment or none, so `carries` can be relied on only `withMarkers`. */
export const listProcesses = ({ withMarkers = false } = {}): ProcessEntry[] =>
  HAS_PROC ? listFromProc() : listFromPs({ described: withMarkers });

export function findProcess(pid: number): ProcessEntry | undefined {
  if (!(pid > 0)) return undefined;
  return HAS_PROC ? entryFromProc(String(pid)) : listFromPs({ pid, described: true })[0];
}

let boot: string | undefined;
export function bootId(): string {
  boot ??= readOrEmpty('/proc/sys/kernel/random/boot_id').trim();
  return boot;
}

const limitMark = (marker: string) => 2 ** 48 + Number.parseInt(sha256(marker).slice(0, 12), 16);

/**
 * Marks this process, and all that it starts from now on, in a way that survives a cleared environment or
 * a daemon's new title: by its limit on file locks, which Linux passes on and does not enforce.
 */
export function markDescendants(marker: string): void {
  if (HAS_PROC) spawnSync('prlimit', ['--pid', String(process.pid), `--locks=${limitMark(marker)}:`]);
}

const listFromProc = () => readdirSync('/proc').flatMap((name) => entryFromProc(name) ?? []);

function entryFromProc(name: string): ProcessEntry | undefined {
  // A process may end, or belong to someone else, between listing it and reading it.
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
    stopped: fields[0] === 'T',
    carries: (marker) =>
      readOrEmpty(`/proc/${name}/environ`).includes(marker) ||
      new RegExp(`^Max file locks +${limitMark(marker)} `, 'm').test(readOrEmpty(`/proc/${name}/limits`)),
  };
}

function listFromPs(query: PsQuery): ProcessEntry[] {
  return askPs(query).map((row) => ({
    pid: row.pid,
    parent: row.parent,
    group: row.group,
    birth: row.started,
    // `ps` gives the wall clock, which can be set back, so no process counts as too old.
    bornAt: 0,
    zombie: row.zombie,
    stopped: row.stopped,
    carries: (marker) => hasVariable(row, marker),
  }));
}
