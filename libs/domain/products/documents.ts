import { proseLines } from '../documents/fences';
import { parseDocument } from '../documents/json-document';
import { conform, listOf, NONBLANK, oneOf, record, type Schema, text } from '../documents/schema';
import { invalid } from '../errors';
import { PROJECT_FILE } from '../gates/definitions';
import type { Gate } from '../gates/gate';
import { mappingProblems } from '../scoped/contract';
import { checkEachOnce, checkIds, checkKnown, MOST_TASKS } from '../scoped/plan';
import { list } from '../scoped/preparation/schema';
import { listSome } from '../text';
import { CHECK_MAP, DESIGN, PLAN, TASKS } from './stages';

export interface ListedItem {
  id: string;
  text: string;
}

/** The `- [ID] text` items under a second-level heading. Indented lines continue an item, and fenced ones are examples. */
function itemsUnder(file: string, heading: string, markdown: string, noun: string): ListedItem[] {
  const lines = proseLines(markdown).flatMap(({ text, quoted }) => (quoted ? [] : text));
  const start = lines.findIndex(
    (line) =>
      line.replace(/^##\s+|[\s#:]+$/g, '').toLowerCase() === heading.toLowerCase() && line.startsWith('##'),
  );
  const items: ListedItem[] = [];
  for (const line of start === -1 ? [] : lines.slice(start + 1)) {
    if (/^##?\s/.test(line)) break;
    const [, id, words = ''] = /^ ?[-*+]\s+\[([^\]]*)\]:?\s*(.*)$/.exec(line) ?? [];
    const last = items.at(-1);
    if (id !== undefined) items.push({ id: id.trim(), text: words.trim() });
    else if (/^ ?([-*+]|\d+[.)])\s/.test(line))
      throw invalid(`${file}: "${line.slice(0, 60)}" under ${heading} has no id; write it as "- [ID] text"`);
    else if (last && /^\s+\S/.test(line)) last.text = `${last.text} ${line.trim()}`.trim();
  }
  if (items.length === 0)
    throw invalid(`${file} lists no ${noun}; write "- [ID] text" lines under "## ${heading}"`);
  checkIds(
    file,
    noun,
    items.map(({ id }) => id),
  );
  const empty = items.find((item) => item.text === '');
  if (empty) throw invalid(`${file}: the ${noun} ${empty.id} has no text; say what it is`);
  return items;
}

export const parseCriteria = (plan: string) => itemsUnder(PLAN, 'Acceptance criteria', plan, 'criterion');

export function checkDesign(design: string, criteria: readonly ListedItem[]): void {
  const words: readonly string[] = design.match(/[\w-]+/g) ?? [];
  const missing = criteria.map(({ id }) => id).filter((id) => !words.includes(id));
  if (missing.length > 0)
    throw invalid(`${DESIGN} does not mention ${listSome(missing)}; design every criterion`);
}

export function parseTasks(markdown: string): ListedItem[] {
  const tasks = itemsUnder(TASKS, 'Tasks', markdown, 'task');
  if (tasks.length > MOST_TASKS)
    throw invalid(`${TASKS} lists ${tasks.length} tasks; keep it to ${MOST_TASKS}`);
  return tasks;
}

const CHECK_MAP_SCHEMA: Schema = {
  type: 'object',
  required: ['criteria'],
  properties: {
    schema_version: { type: 'integer' },
    criteria: { type: 'object', additionalProperties: listOf(NONBLANK) },
  },
};

/** Each criterion's checks, all of which must be required checks of the project. */
export function parseCheckMap(bytes: Uint8Array, criteria: readonly ListedItem[], gates: Gate[]) {
  const map = parseDocument<{ criteria: Record<string, string[]> }>(
    CHECK_MAP,
    bytes,
    CHECK_MAP_SCHEMA,
  ).criteria;
  checkKnown(
    CHECK_MAP,
    Object.keys(map),
    criteria.map(({ id }) => id),
  );
  if (!gates.some(({ required }) => required))
    throw invalid(`${PROJECT_FILE} has no required check; add one`);
  const [problem] = criteria.flatMap(({ id, text }) =>
    mappingProblems({ id, requirement: text, checks: map[id] }, gates),
  );
  if (problem) throw invalid(`${CHECK_MAP}: ${problem}`);
  return map;
}

export interface Assessment {
  id: string;
  status: 'pass' | 'fail' | 'unverified';
  observation: string;
  files: string[];
}

export const TEST_REPORT_SCHEMA = record({
  summary: text(),
  criteria: list(
    record({
      id: text(),
      status: oneOf(['pass', 'fail', 'unverified']),
      observation: text('What you read, and what it shows.'),
      files: list(
        text(),
        0,
        20,
        'The code and tests that show it, by their paths from the root. A pass needs one.',
      ),
    }),
    1,
    undefined,
    'Every acceptance criterion, exactly once.',
  ),
});

export function parseTestReport(value: unknown, criteria: readonly ListedItem[]) {
  const report = conform<{ summary: string; criteria: Assessment[] }>(
    'the report',
    TEST_REPORT_SCHEMA,
    value,
  );
  checkEachOnce(
    'the report',
    report.criteria,
    criteria.map(({ id }) => id),
  );
  const bare = report.criteria.find(({ status, files }) => status === 'pass' && files.length === 0);
  if (bare) throw invalid(`the report passes ${bare.id} and names no file; name those that show it`);
  return report;
}
