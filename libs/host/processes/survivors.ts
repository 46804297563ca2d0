import { existsSync } from 'node:fs';
import { oneLine } from '#domain/text';
import { readOrEmpty } from '#stores/files/if-possible';
import { lockHolder } from '#stores/files/lock';
import { startedElsewhere } from './abandoned';
import { ProcessTree, type Roster } from './process-tree';
import { KEEPER_MARK, readSessionFile, type SessionSpec, sessionFiles } from './session-folder';

export interface Survivors {
  live: { pid: number; command: string }[];
  /** What may still run, and cannot be seen from here. */
  unknown: string[];
}

/** What is left of a session's processes. It signals none of them. */
export function survivorsOf(folder: string): Survivors {
  const files = sessionFiles(folder);
  const spec = readSessionFile<SessionSpec>(files.spec);
  if (!spec) return { live: [], unknown: existsSync(files.spec) ? [`${files.spec} cannot be read`] : [] };
  if (startedElsewhere(files) && !existsSync(files.exit))
    return { live: [], unknown: lockHolder(files.alive) === undefined ? [] : ['it runs on another machine'] };
  const tree = new ProcessTree(spec.marker, readSessionFile<Roster>(files.roster));
  tree.forgetTheDead();
  const members = tree.survey({ byMarker: true });
  // A keeper bears its last session's mark, and it and its own shells end by themselves.
  const keepers = members.filter((member) => member.carries(KEEPER_MARK)).map(({ pid }) => pid);
  const live = members
    .filter(({ pid, parent }) => !keepers.includes(pid) && !keepers.includes(parent))
    .map(({ pid }) => ({
      pid,
      command: oneLine(readOrEmpty(`/proc/${pid}/cmdline`), 100),
    }));
  const clearingUp = live.length === 0 && !existsSync(files.exit) && lockHolder(files.lock) !== undefined;
  return { live, unknown: clearingUp ? ['its keeper has not finished'] : [] };
}

export const describeSurvivors = ({ live, unknown }: Survivors) => [
  ...live.map(({ pid, command }) => `pid ${pid} (${command})`),
  ...unknown,
];
