import { posix } from 'node:path';
import { between, conform, listOf, NONBLANK, record } from '../documents/schema';
import { invalid } from '../errors';
import { isLoopback } from '../transport';

/** What a sandbox lets its processes reach, beyond what every sandbox does. */
export interface SandboxAccess {
  /** A name, `*.` before one, or an address; each perhaps with a port. */
  hosts?: string[];
  /** Of this machine's loopback. */
  ports?: number[];
  /** Absolute, or from `~/`. */
  read?: string[];
  write?: string[];
}

const ACCESS_KEYS = ['hosts', 'ports', 'read', 'write'] as const;

export const ACCESS_SCHEMA = record(
  {},
  {
    hosts: listOf(NONBLANK),
    ports: listOf(between(1, 65_535)),
    read: listOf(NONBLANK),
    write: listOf(NONBLANK),
  },
);

export const unlessEmpty = (access: SandboxAccess | undefined) =>
  ACCESS_KEYS.some((key) => access?.[key]?.length) ? access : undefined;

/** Only the keys that have entries are set. */
export function mergeAccess(...parts: readonly (SandboxAccess | undefined)[]): SandboxAccess {
  const entries = ACCESS_KEYS.map(
    (key) => [key, [...new Set(parts.flatMap<string | number>((part) => part?.[key] ?? []))]] as const,
  );
  return Object.fromEntries(entries.filter(([, values]) => values.length > 0));
}

/** What every one of them allows, for a process that runs the code of them all. */
export function commonAccess(parts: readonly SandboxAccess[]): SandboxAccess {
  const entries = ACCESS_KEYS.map((key) => {
    const [first = [], ...others] = parts.map((part): (string | number)[] => part[key] ?? []);
    return [key, first.filter((entry) => others.every((other) => other.includes(entry)))] as const;
  });
  return Object.fromEntries(entries.filter(([, values]) => values.length > 0));
}

/** What reaching a URL takes. A sandbox has a loopback of its own, so an address there is a port to forward. */
export function accessTo(url: string): SandboxAccess {
  if (!URL.canParse(url)) return {};
  const { hostname, port, protocol } = new URL(url);
  if (!isLoopback(hostname)) return { hosts: [hostname] };
  return { ports: [Number(port || (protocol === 'https:' ? 443 : 80))] };
}

const HOST = /^(?:(?:\*\.)?[a-z\d_-]+(?:\.[a-z\d_-]+)*|\[[a-f\d:]+\])(?::(\d+))?$/;

/** A whole URL stands for its host. */
function hostAccess(source: string, given: string): SandboxAccess {
  const host = given
    .trim()
    .toLowerCase()
    .replace(/^[a-z+]+:\/\/(?:[^/@]*@)?|\.?\/.*$|\.$/g, '');
  const [isHost, port] = HOST.exec(host) ?? [];
  if (!isHost || Number(port) > 65_535)
    throw invalid(`${source}: "${given}" is no host; write it as example.com or *.example.com`);
  if (!isLoopback(host.replace(/:\d+$/, ''))) return { hosts: [host] };
  if (port) return { ports: [Number(port)] };
  throw invalid(`${source}: "${given}" is this machine; name the port that it needs, in "ports"`);
}

function checkedPath(source: string, given: string): string {
  const path = given.trim();
  if (!posix.isAbsolute(path) && !path.startsWith('~/'))
    throw invalid(`${source}: the sandbox cannot place "${given}"; begin the path with / or ~/`);
  return posix.normalize(path).replace(/(?<=..)\/$/, '');
}

/** Access as people write it, in one spelling. */
export function checkedAccess(
  source: string,
  { hosts = [], ports, read, write }: SandboxAccess,
): SandboxAccess {
  const paths = (given: string[] = []) => given.map((path) => checkedPath(source, path));
  return mergeAccess(...hosts.map((host) => hostAccess(source, host)), {
    ports,
    read: paths(read),
    write: paths(write),
  });
}

export const parseAccess = (source: string, value: unknown = {}) =>
  checkedAccess(source, conform<SandboxAccess>(`${source}: sandbox_access`, ACCESS_SCHEMA, value));

/** A repository may be somebody else's, so it cannot open its owner's files to itself. */
export function committedAccess(source: string, access: SandboxAccess): SandboxAccess {
  const key = (['read', 'write'] as const).find((each) => access[each]?.length);
  if (key)
    throw invalid(
      `${source}: a repository cannot set sandbox.${key}; give the path with \`foundry registry edit --sandbox-${key}\``,
    );
  return checkedAccess(source, access);
}
