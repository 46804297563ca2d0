import { invalid, precondition } from '../errors';
import type { Rulings } from './request';
import { baseOf, type Stage } from './stages';

export const FEEDBACK_STATES = [
  'open',
  'actioned',
  'wont-fix',
  'rejected',
  'deadlocked',
  'resolved',
] as const;
export type FeedbackState = (typeof FEEDBACK_STATES)[number];

/** The stage that the router's own entries name. */
export const ROUTER = 'sort';

export interface FeedbackEntry {
  state: FeedbackState;
  stage: Stage | typeof ROUTER;
  cycle: string;
  timestamp: string;
  reason?: string;
}

export interface FeedbackItem {
  id: string;
  file: string;
  tag: string;
  text: string;
  /** The stage that raised it. */
  source: Stage;
  /** Newest first. Nothing is ever taken out. */
  history: [FeedbackEntry, ...FeedbackEntry[]];
}

export type Actor = Pick<FeedbackEntry, 'stage' | 'cycle' | 'timestamp'>;

export const stateOf = ({ history }: FeedbackItem) => history[0].state;
export const isUnresolved = (item: FeedbackItem) => stateOf(item) !== 'resolved';
export const awaitsForge = (item: FeedbackItem) => stateOf(item) === 'open' || stateOf(item) === 'rejected';
export const awaitsSource = (item: FeedbackItem) =>
  stateOf(item) === 'actioned' || stateOf(item) === 'wont-fix';

const TAGS: Record<string, [pattern: RegExp, form: string] | undefined> = {
  quench: [/^law:[^:\s]+:[^:\s]+$/, 'law:<law>:<validator>'],
  appraise: [/^law:[^:\s]+$/, 'law:<law>'],
  'human-appraise': [/^human$/, 'human'],
};

/** Raises feedback, unless the same is still unresolved. What was resolved can be raised anew. */
export function addFeedback(
  items: readonly FeedbackItem[],
  { id, file, tag, text }: Pick<FeedbackItem, 'id' | 'file' | 'tag' | 'text'>,
  actor: Actor & { stage: Stage },
): { item: FeedbackItem; deduped: boolean } {
  const base = baseOf(actor.stage);
  const [pattern, form] = TAGS[base] ?? [];
  if (!pattern)
    throw precondition(`${base} cannot add feedback; only quench, appraise and human-appraise do`);
  if (!pattern.test(tag)) throw invalid(`the tag "${tag}" is not one of ${base}; write it as ${form}`);
  if (text.trim() === '') throw invalid('the feedback has no text; say what is wrong');
  if (file.trim() === '') throw invalid('the feedback names no file; give the artefact that it is about');
  const same = items.find(
    (item) => isUnresolved(item) && item.file === file && item.tag === tag && item.text === text,
  );
  if (same) return { item: same, deduped: true };
  return {
    item: { id, file, tag, text, source: actor.stage, history: [{ state: 'open', ...actor }] },
    deduped: false,
  };
}

function objectionTo(item: FeedbackItem, to: FeedbackState, stage: Actor['stage']): string | undefined {
  const from = stateOf(item);
  if (from === 'resolved') return 'it is resolved, which is final';
  if (stage === ROUTER) return to === 'deadlocked' && from !== to ? undefined : 'the router only deadlocks';
  const base = baseOf(stage);
  const settles = to === 'resolved' || to === 'rejected';
  if (base === 'human-appraise') return settles ? undefined : 'a person resolves or rejects feedback';
  if (from === 'deadlocked') return 'it is deadlocked, and only human-appraise can settle it';
  if (base === 'forge') {
    if (to !== 'actioned' && to !== 'wont-fix') return 'forge only actions feedback, or declines it';
    if (!awaitsForge(item)) return `it is ${from}, and waits for ${item.source}`;
    return to === 'wont-fix' && baseOf(item.source) !== 'appraise'
      ? `it comes from ${baseOf(item.source)}, so it must be actioned`
      : undefined;
  }
  if (stage !== item.source) return `only ${item.source}, which raised it, can settle it`;
  if (!settles) return 'its source resolves or rejects it';
  return awaitsSource(item) ? undefined : `it is ${from}, and forge has not answered it`;
}

/** The one way in which feedback changes its state. */
export function moveFeedback(
  item: FeedbackItem,
  to: FeedbackState,
  actor: Actor,
  given?: string,
): FeedbackItem {
  const objection = objectionTo(item, to, actor.stage);
  if (objection) throw precondition(`${actor.stage} cannot mark ${item.id} ${to}: ${objection}`);
  const reason = given?.trim() || undefined;
  const needsReason =
    to === 'rejected' || to === 'wont-fix' || to === 'deadlocked' || stateOf(item) === 'deadlocked';
  if (needsReason && reason === undefined) throw invalid(`marking ${item.id} ${to} needs a reason; give one`);
  return { ...item, history: [{ state: to, ...actor, ...(reason && { reason }) }, ...item.history] };
}

/** Whether a person's rulings name only open feedback, and leave no deadlock unanswered. */
export function answersAll(rulings: Rulings | undefined, feedback: readonly FeedbackItem[]): boolean {
  const { settled = [], approve } = rulings ?? {};
  const known = settled.every(({ id }) => feedback.some((item) => item.id === id && isUnresolved(item)));
  return (
    rulings !== undefined &&
    known &&
    feedback.every(
      (item) => stateOf(item) !== 'deadlocked' || approve || settled.some(({ id }) => id === item.id),
    )
  );
}
