/** The feedback that the question of a human appraisal lists. The flow's own files may be out of the reader's reach. */
export const askedAbout = (question: string) =>
  [...question.matchAll(/; (\w{26}) \(([\w-]+), /g)].map(([, id = '', state]) => ({
    id,
    deadlocked: state === 'deadlocked',
  }));
