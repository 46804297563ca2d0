import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { textAt } from '#domain/json';
import type { Ending, ProcessExit } from '#domain/processes/exit';
import { awakeLimit } from '#stores/awake-clock';
import { createFile } from '#stores/files/atomic';
import { lockHolder } from '#stores/files/lock';
import { thisMachine } from './machine';
import { DRAIN_WAIT_MS } from './output-pipes';
import { ProcessTree, type Roster } from './process-tree';
import { readSessionFile, type SessionFiles, type SessionSpec } from './session-folder';
import { haltOrLetFinish, witnessedExit } from './witness';

/** Whether the session's processes are beyond this one's sight, on another machine or in another container. */
export function startedElsewhere(files: SessionFiles): boolean {
  return (textAt(readSessionFile(files.started), 'machine') ?? thisMachine()) !== thisMachine();
}

const stillRuns = (files: SessionFiles) => lockHolder(files.alive) !== undefined;

/**
 * Records the end of a session whose keeper is dead, once its process is dead too. It takes no lock and is
 * safe to repeat. A process that lives on elsewhere cannot be ended from here, so then it records nothing.
 */
export async function closeAbandoned(files: SessionFiles, spec: SessionSpec, ending: Ending): Promise<void> {
  if (startedElsewhere(files)) {
    if (stillRuns(files)) return;
  } else {
    const tree = new ProcessTree(spec.marker, readSessionFile<Roster>(files.roster));
    tree.forgetTheDead();
    await haltOrLetFinish(files, tree);
    await tree.end();
    const waitedEnough = awakeLimit(DRAIN_WAIT_MS);
    while (stillRuns(files) && !waitedEnough()) await sleep(10);
  }
  if (existsSync(files.exit)) return;
  const exit: ProcessExit = witnessedExit(files) ?? { ending, duration_ms: 0 };
  createFile(files.exit, JSON.stringify(exit));
}
