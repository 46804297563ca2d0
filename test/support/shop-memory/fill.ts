import { markOutcome } from '#domain/memory/decisions';
import type { EventReport } from '#domain/memory/events';
import { proposeFinding } from '#domain/memory/findings';
import { logEvent } from '#domain/memory/logging';
import type { Draft } from '#domain/memory/view';
import { pick, seeded } from '../seeded';
import { TOPICS, type Written } from './topics';

// `@` is a thing of the record's topic, `#` another of the same topic, and `%` a thing of any topic.
const STATEMENTS: Record<Written[0] | 'event', string[]> = {
  decision: [
    'Keep @ in its own module, apart from #',
    'Configure @ through environment variables',
    'We chose to leave @ as it is until # is rewritten',
    'Every change to @ needs a second review',
    'Use one shared helper for @ and #',
    'Store the settings of @ in the database',
    'Log each failure of @ with the order id',
  ],
  trap: [
    'Change @ and # in one release',
    'Skip the tests of @ when only # changed',
    'Hard-code the timeout of @',
    'Swallow errors from @ and carry on',
    'Copy the production settings of @ to staging',
  ],
  loop: [
    'Document how @ works with #',
    'Add tests for @ under load',
    'Find out why @ got slower after the change to %',
    'Remove the old code path of @',
    'Nobody owns @; ask the team that runs #',
    'The error message for @ is not yet translated',
    'Add a metric and an alert for @',
  ],
  finding: [
    'Errors in @ are not reported to the user',
    'The docs of @ describe an older version of #',
    'There is no limit on how long @ may take',
    'No test covers @ together with %',
    'Staging and production differ in @',
  ],
  note: [
    'Support had three tickets about @ this week',
    'Ask before touching @ during a sale, since # depends on it',
    'The runbook for @ is in the wiki, next to that for %',
  ],
  event: [
    'Refactored @; no change in behaviour',
    'Fixed a wrong default in @ that broke #',
    'Reviewed @ and #, and found nothing to change',
    'Upgraded the library behind @; all tests pass',
    'Looked into a customer report about @, but could not reproduce it',
    'Profiled @: most of the time goes to %',
    'Renamed the options of @ to match #',
  ],
};
const REASONS = [
  'It broke # twice last month',
  'Customers notice at once when # goes wrong',
  'That is how % already works',
  'It makes a failure of # hard to trace',
  'The team agreed on this after the incident with %',
  'Check # first, and then release in small steps',
];

/** Records it as an agent would, so a decision or a loop comes with the event that states it. Returns its id. */
function record(draft: Draft, [kind, text, more]: Written | ['event', string, string]): string {
  const log = (event_type: EventReport['event_type'], details = {}) =>
    logEvent(draft, {
      event_type,
      project_key: draft.view.key,
      agent: { name: 'test' },
      summary: text,
      details,
    });
  switch (kind) {
    case 'event':
      return log('checkpoint', { notes: more }).event_id;
    case 'note':
      return draft.put({ kind, ...draft.stamp(kind), text }).id;
    case 'loop':
      return log('open_loop').open_loop_ids.join();
    case 'finding':
      return proposeFinding(draft, {
        finding_class: 'gap',
        category: 'known-limitation',
        severity: 'medium',
        statement: text,
        impact: more,
        origin: [],
      }).finding.id;
    default:
      return log('decision', kind === 'decision' && more ? { rationale: more } : {}).decision_ids.join();
  }
}

/**
 * Fills a memory with `count` searchable records: the written ones, in a seeded order among generated neighbours on
 * the same topics. Returns the ids of the written ones, by name.
 */
export async function fillShopMemory(
  change: (decide: (draft: Draft) => void) => Promise<void>,
  count: number,
) {
  const random = seeded(1);
  const any = <T>(choices: readonly T[]) => pick(random, choices) as T;
  const planned = new Map<string, Parameters<typeof record>[1]>(
    TOPICS.flatMap(({ records }) => Object.entries(records)),
  );
  const sizeOf = (kind: string) => (['decision', 'trap', 'loop'].includes(kind) ? 2 : 1);
  let left = count - [...planned.values()].reduce((sum, [kind]) => sum + sizeOf(kind), 0);
  while (left > 0) {
    const { things } = any(TOPICS);
    const own = any(things);
    const parts = {
      '@': own,
      '#': any(things.filter((thing) => thing !== own)),
      '%': any(any(TOPICS).things),
    };
    const compose = (forms: string[]) =>
      any(forms).replace(/[@#%]/g, (mark) => parts[mark as keyof typeof parts]);
    const kind = any(['decision', 'trap', 'loop', 'finding', 'note', 'event', 'event', 'event'] as const);
    const text = compose(STATEMENTS[kind]);
    if (planned.has(text) || sizeOf(kind) > left) continue;
    planned.set(text, [kind, text, compose(REASONS)]);
    left -= sizeOf(kind);
  }
  const shuffled = [...planned]
    .map((entry) => ({ entry, place: random() }))
    .sort((a, b) => a.place - b.place);
  const ids = new Map<string, string>();
  await change((draft) => {
    for (const { entry } of shuffled) ids.set(entry[0], record(draft, entry[1]));
  });
  const offer = { refs: [], attested: new Map(), operator: true };
  await change((draft) => {
    for (const [name, [kind, , corrected_rule]] of planned)
      if (kind === 'trap')
        markOutcome(draft, ids.get(name) ?? '', { outcome: 'incorrect', corrected_rule }, offer);
  });
  return ids;
}
