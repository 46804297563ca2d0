import type { GateResult } from '../gates/gate';
import type { TrunkTrial } from '../gates/repairs';
import { listSome, shellWord } from '../text';
import { mergeAccess, type SandboxAccess, unlessEmpty } from './access';

export const MOST_REFUSALS = 20;

/** Names what a sandbox has refused, and the command that would allow it. */
export function describeRefusal(project: string, refused: SandboxAccess): string {
  return `the sandbox refused ${refusedNames(refused)}; to allow that, run \`${allowingCommand(project, refused)}\``;
}

export const refusedNames = ({ hosts = [], ports = [], read = [], write = [] }: SandboxAccess) =>
  listSome([
    ...hosts,
    ...ports.map((port) => `port ${port} of this machine`),
    ...read.map((path) => `reading ${path}`),
    ...write.map((path) => `writing ${path}`),
  ]);

function allowingCommand(project: string, refused: SandboxAccess): string {
  const { hosts = [], ports = [], read = [], write = [] } = refused;
  const flags = Object.entries({ host: hosts, port: ports.map(String), read, write }).flatMap(
    ([flag, values]) => values.map((value) => `--sandbox-${flag} ${shellWord(value)}`),
  );
  return `foundry registry edit ${shellWord(project)} ${flags.join(' ')}`;
}

/**
 * The hosts and ports that these failed checks may have failed for. One that a check is also refused where it passes,
 * as for a tool's telemetry, is not among them.
 */
export function refusalsBehind(
  failed: readonly GateResult[],
  trials: readonly TrunkTrial[],
): SandboxAccess | undefined {
  const refusals = failed.map(({ name, refused: { hosts = [], ports = [] } = {} }) => {
    const harmless = trials.find((trial) => trial.name === name && trial.passed)?.refused;
    return {
      hosts: hosts.filter((host) => !harmless?.hosts?.includes(host)),
      ports: ports.filter((port) => !harmless?.ports?.includes(port)),
    };
  });
  return unlessEmpty(mergeAccess(...refusals));
}

const COMPLAINT = /No such file|not found|Cannot find|ENOENT|Read-only file system|EROFS/i;
const READ_ONLY = /Read-only file system|EROFS/i;
const PATH = /(?<![\w./:-])\/[\w.@+-]+(?:\/[\w.@+-]+)+/g;

/** The paths that a program's output complains of. The kernel does not say which of them a sandbox kept from it. */
export function pathsComplainedOf(output: string): { read: string[]; write: string[] } {
  const lines = output.split('\n').filter((line) => COMPLAINT.test(line));
  const pathsIn = (isWrite: boolean) =>
    lines.filter((line) => READ_ONLY.test(line) === isWrite).flatMap((line) => line.match(PATH) ?? []);
  return { read: pathsIn(false), write: pathsIn(true) };
}
