import type { Recollection } from '../memory/prompt-section';

/** The best of each list first, then the second best of each, so that a limit on size starves none of them. */
const inTurn = <T>(lists: readonly T[][]) =>
  lists
    .flatMap((list) => list.map((record, rank) => ({ record, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ record }) => record);

/** Several projects' memory as one prompt's. Each record's id is followed by its project. */
export function recollectionOfAll(
  byProject: readonly { project: string; recollection: Recollection | undefined }[],
): Recollection {
  const found = byProject.flatMap(({ project, recollection }) =>
    recollection ? { project, ...recollection } : [],
  );
  const merged = <T extends { id: string }>(listOf: (each: Recollection) => T[]) =>
    inTurn(
      found.map((each) =>
        listOf(each).map((record) => ({ ...record, id: `${record.id} [${each.project}]` })),
      ),
    );
  const total = (list: keyof Recollection['totals']) =>
    found.reduce((sum, { totals }) => sum + totals[list], 0);
  return {
    traps: merged(({ traps }) => traps),
    decisions: merged(({ decisions }) => decisions),
    loops: merged(({ loops }) => loops),
    totals: { traps: total('traps'), decisions: total('decisions'), loops: total('loops') },
  };
}
