import { lastObjectWith } from '../agents/answer';
import { fencedTexts } from '../documents/fences';
import { tryParseJson, valueAt } from '../json';
import { mayLand, type Verdict, verdictFrom } from './verdict';
import { AFFIRMATION } from './weakening';

const lastFence = (answer: string) =>
  fencedTexts(answer).findLast((body) => body.startsWith('{') && body.includes('"verdict"'));

export function affirmsTestChanges(answer: string): boolean {
  const fence = lastFence(answer);
  return (
    valueAt(fence === undefined ? lastObjectWith('verdict', answer) : tryParseJson(fence), AFFIRMATION) ===
    true
  );
}

/** The verdict that ends a reviewer's answer: the last fenced JSON object, else the last bare one. */
export function parseVerdict(answer: string): Verdict | undefined {
  const last = verdictFrom(lastObjectWith('verdict', answer));
  const fence = lastFence(answer);
  if (fence === undefined) return last;
  // If the final word is garbled or contradicted, a quoted approval must not stand in for it.
  const fenced = verdictFrom(tryParseJson(fence));
  return fenced && mayLand(fenced) && last && !mayLand(last) ? undefined : fenced;
}
