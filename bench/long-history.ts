import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type FoundryEvent, monthOf, newRootEvent } from '#domain/events/event';
import { sha256 } from '#domain/ids';
import { timestamp } from '#domain/time';
import { itemEvent } from '#domain/work-items/lifecycle';
import type { WorkItem } from '#domain/work-items/work-item';
import { resolveHome } from '#stores/home';
import { openStores } from '#stores/stores';
import type { TestFoundry } from '#test/foundry';

const SETTLED_ITEMS = 100_000;
const THREE_YEARS_MS = 3 * 365 * 86_400_000;
const BATCH = 5000;
const LIFECYCLE = ['work_item_submitted', 'work_item_started', 'work_item_settled'];
const EVENTS_PER_ITEM = 10;

export const historicId = (number: number) => `wi_${sha256(String(number)).slice(0, 24)}`;

const WORDS =
  `add fix rename remove move cache parser date token session retry queue index request handler schema
  migration test fixture timeout config option error message field column client server header route button form
  the a of in for with when and that so its is are now was not only every before after instead`.split(/\s+/);

/** Prose of about this many words, the same at each run, with the paths and the punctuation that agents use. */
function prose(seed: number, words: number): string {
  let state = seed;
  const word = () => {
    state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0;
    return WORDS[(state >>> 8) % WORDS.length];
  };
  const sentence = () => `${Array.from({ length: 11 }, word).join(' ')} \`src/${word()}/${word()}.ts\``;
  return Array.from({ length: Math.ceil(words / 12) }, sentence).join(seed % 3 ? '.\n- ' : ' — ');
}

/** One item in ten resumes the one before it, which was given up, and one in ten is a validation. */
function workAt(number: number): Partial<WorkItem> {
  if (number % 10 === 5) return { kind: 'workflow', objective: `Validate project${number % 50}` };
  const first = number % 10 === 1 ? number - 1 : number;
  const parent = historicId(first);
  return {
    project: `project${first % 50}`,
    objective: `Change number ${first}: ${prose(first, 12 + (first % 7) * 12)}`,
    accounts: { account: prose(number + 1, 40 + (number % 13) * 15), remarks: prose(number + 2, 50) },
    ...(first !== number && {
      resumes: parent,
      earlier: [parent],
      source: { kind: 'work_item', ref: parent },
    }),
  };
}

function itemAt(number: number, now: number): WorkItem {
  const at = timestamp(now - THREE_YEARS_MS + Math.floor((number * THREE_YEARS_MS) / SETTLED_ITEMS));
  return {
    id: historicId(number),
    project: `project${number % 50}`,
    objective: '',
    kind: 'task',
    lane: 'interactive',
    origin: 'bench',
    submitted_at: at,
    started_at: at,
    settled_at: at,
    state: number % 10 === 0 ? 'cancelled' : 'landed',
    reason: 'landed on main',
    attempt: 1,
    disposition: {
      verdict: 'complete',
      landed_commit: sha256(at).slice(0, 40),
      receipt: `rcp_${sha256(at).slice(0, 24)}`,
    },
    spend: { sessions: 1, input_tokens: 9000, output_tokens: 400, usd: 0.25, basis: 'provider_reported' },
    ...workAt(number),
  };
}

function eventsOf(item: WorkItem): FoundryEvent[] {
  const at = Date.parse(item.submitted_at);
  const step = {
    event_type: 'block_completed',
    project: item.project,
    payload: { block_name: 'Verify Gates', success: true },
  };
  return Array.from({ length: EVENTS_PER_ITEM }, (_none, place) => {
    const type = LIFECYCLE[place];
    return type
      ? itemEvent(type, item, at)
      : newRootEvent({ ...step, trace_id: item.id, span_id: item.id }, at);
  });
}

/** Three years of work in a home that is not yet up: 100,000 settled items, their spend, and 1,000,000 events. */
export async function writeLongHistory(foundry: TestFoundry): Promise<void> {
  const home = resolveHome(foundry.env);
  const { ledger, log } = openStores(home, console);
  for (const folder of [home.events, home.spend]) mkdirSync(folder, { recursive: true });
  const now = Date.now();
  for (let first = 0; first < SETTLED_ITEMS; first += BATCH) {
    const items = Array.from({ length: BATCH }, (_none, place) => itemAt(first + place, now));
    await ledger.update((draft) => {
      for (const item of items) draft.add({ item, events: [] });
    });
    const files = new Map<string, string>();
    const append = (path: string, record: object) =>
      files.set(path, `${files.get(path) ?? ''}${JSON.stringify(record)}\n`);
    for (const item of items) {
      const { id, project, submitted_at: at } = item;
      for (const event of eventsOf(item)) append(log.pathOf(monthOf(event)), event);
      const cost = { usd: 0.25, basis: 'provider_reported' };
      append(join(home.spend, `${at.slice(0, 10)}.jsonl`), {
        version: 1,
        session: id,
        item: id,
        project,
        provider: 'claude',
        at,
        usage: {},
        cost,
      });
    }
    for (const [path, text] of files) appendFileSync(path, text);
  }
}
