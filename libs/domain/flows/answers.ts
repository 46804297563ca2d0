import { lastObjectWith } from '../agents/answer';
import { listAt, textAt } from '../json';

// What the agents of an unattended flow say, since they have no tools.

const stateIn = (entry: unknown) => textAt(entry, 'state')?.trim().toLowerCase();

export function readForgeAnswer(answer: string) {
  const value =
    lastObjectWith('summary', answer) ??
    lastObjectWith('feedback', answer) ??
    lastObjectWith('memory', answer);
  const declined = listAt(value, 'feedback').filter((entry) => stateIn(entry) === 'wont-fix');
  return {
    summary: textAt(value, 'summary') ?? 'forged',
    declined: new Map(declined.map((entry) => [textAt(entry, 'id'), textAt(entry, 'reason')])),
    memory: listAt(value, 'memory'),
  };
}

/** Nothing, if it is not an appraisal. Silence is never taken for approval. */
export function readAppraisal(answer: string) {
  const value = lastObjectWith('objections', answer);
  if (!Array.isArray((value as { objections?: unknown } | undefined)?.objections)) return undefined;
  return {
    objections: listAt(value, 'objections').map((entry) => ({
      file: textAt(entry, 'file')?.trim() || undefined,
      law: textAt(entry, 'law') ?? '',
      text: textAt(entry, 'text') ?? '',
    })),
    rulings: listAt(value, 'rulings').map((entry) => ({
      id: textAt(entry, 'id'),
      state: stateIn(entry),
      reason: textAt(entry, 'reason'),
    })),
  };
}

export type Appraisal = NonNullable<ReturnType<typeof readAppraisal>>;

/** One appraiser's rejection is enough. Nothing, if none has ruled. */
export function rulingOn(
  id: string,
  appraisals: readonly Appraisal[],
): { state: 'resolved' | 'rejected'; reason?: string } | undefined {
  const rulings = appraisals.flatMap((appraisal) => appraisal.rulings).filter((ruling) => ruling.id === id);
  const rejection = rulings.find(({ state }) => state === 'rejected');
  if (rejection)
    return { state: 'rejected', reason: rejection.reason?.trim() || 'the appraiser gave no reason' };
  return rulings.some(({ state }) => state === 'resolved' || state === 'approved')
    ? { state: 'resolved' }
    : undefined;
}
