import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { CYCLE_AGAIN, catchUpNote, cyclesToRepeat, mergeRows } from '#domain/flows/catching-up';
import type { GateResult } from '#domain/gates/gate';
import { DATA_DIR } from '#domain/graph/rows';
import { replaceFile } from '#stores/files/atomic';
import { commitTree } from '../git/commits';
import type { Git } from '../git/git';
import { doneCycles } from './attest-branch';

export interface TrunkMerge {
  /** The flow's own last commit, and the trunk commit that it was built on. */
  from: { base: string; commit: string };
  /** What git made of the work on the newer trunk, with markers where they conflict. */
  onto: { base: string; commit: string };
  /** The checks that it failed there. */
  results: readonly GateResult[];
}

/**
 * Gives a flow's checkout a merge of the newer trunk. Its first parent is the flow's, so the cycles that were done
 * stay done. Its message names those that must run again, for whichever worker or resumption gets to them.
 */
export async function mergeTrunk(git: Git, { from, onto, results }: TrunkMerge): Promise<void> {
  await git.run(['reset', '--quiet', '--hard', onto.commit]);
  const own = await git.changedPaths(from.base, from.commit);
  const trunks = new Set(await git.changedPaths(from.base, onto.base));
  for (const path of own.filter((each) => each.startsWith(`${DATA_DIR}/`) && trunks.has(each))) {
    const textAt = async (commit: string) => (await git.readTexts(commit, [path]))[path] ?? '';
    const rows = mergeRows(await textAt(from.base), await textAt(from.commit), await textAt(onto.base));
    if (rows === '') rmSync(join(git.folder, path), { force: true });
    else replaceFile(join(git.folder, path), rows);
  }
  await git.run(['add', '--all']);
  const artefacts = (await doneCycles(git, from.base, from.commit)).flatMap(({ work }) => work.artefacts);
  const altered = (await git.changedPaths(from.commit, onto.commit)).filter((path) =>
    artefacts.some(({ file }) => file === path),
  );
  const trailers = cyclesToRepeat({ artefacts, altered, results }).map(
    (cycle) => `${CYCLE_AGAIN}: ${cycle}\n`,
  );
  // As JSON, so that no line of a check's output can pass for a trailer.
  const message = `Merge trunk\n\n${JSON.stringify(catchUpNote({ altered, results }))}\n\n${trailers.join('')}`;
  const merge = await commitTree(git, await git.run(['write-tree']), [from.commit, onto.base], message);
  await git.run(['reset', '--quiet', '--hard', merge]);
}

/** The next cycle that the last merge of trunk has left to be done again, and what its forge is to be told. */
export async function cycleToRepeat(git: Git, base: string) {
  const merge = await git.run([
    'rev-list',
    '-1',
    '--first-parent',
    `--grep=^${CYCLE_AGAIN}: `,
    `${base}..HEAD`,
  ]);
  if (merge === '') return undefined;
  const [, , note = '""', , ...trailers] = (await git.run(['log', '-1', '--format=%B', merge])).split('\n');
  const done = (await doneCycles(git, merge, 'HEAD')).map(({ work }) => work.settings.cycle);
  const cycle = trailers
    .map((trailer) => trailer.slice(`${CYCLE_AGAIN}: `.length))
    .find((each) => !done.includes(each));
  return cycle ? { cycle, note: String(JSON.parse(note)) } : undefined;
}
