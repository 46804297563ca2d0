import { stringify } from 'yaml';
import { checkFormatVersion } from '../documents/format-version';
import { formatFrontmatter, type Parsed, parseFrontmatter, parseYaml } from '../documents/frontmatter';
import { conform, listOf, NONBLANK, openRecord, type Schema } from '../documents/schema';
import { numberAt, tryParseJson } from '../json';
import { FEEDBACK_STATES, type FeedbackItem, ROUTER } from './feedback';
import type { Stage, StageBase } from './stages';

export const WORK_FILE = 'WORK.md';
export const HISTORY_FILE = 'WORK.history.yaml';
export const FEEDBACK_FILE = 'WORK.feedback.yaml';
export const WORK_FILES = [WORK_FILE, HISTORY_FILE, FEEDBACK_FILE];

/** The first orchestration fills in what is optional, and so fixes it for the cycle. */
export interface WorkSettings {
  version?: number;
  flow: string;
  cycle: string;
  stages?: Stage[];
  'max-iterations'?: number;
  'human-appraise'?: boolean;
  'deadlock-appraise'?: boolean;
  'deadlock-iterations'?: number;
  models?: Partial<Record<StageBase, string>>;
  assay?: { extractors: string[] };
  status?: 'failed';
  reason?: string;
}

export interface Artefact {
  file: string;
  type: string;
  cycle: string;
  status: 'draft' | 'done' | 'blocked';
}

export interface Work {
  settings: WorkSettings;
  goal: string;
  artefacts: Artefact[];
}

export interface HistoryEntry {
  timestamp: string;
  seq: number;
  cycle: string;
  stage: Stage | typeof ROUTER;
  /** How many forges have finished. */
  iteration: number;
  comment: string;
  open_feedback: number;
  route?: Stage | 'done' | 'blocked';
  changed_files?: string[];
  receipt?: string;
  /** Names the stage's run, so that a crash cannot record it twice. */
  run?: string;
}

const VERSION = 1;
const ANYTHING: Schema = {};
const WHOLE = { type: 'integer' };
const SETTINGS = openRecord({ flow: NONBLANK, cycle: NONBLANK });
const HISTORY = listOf(openRecord({ seq: WHOLE, cycle: NONBLANK, stage: NONBLANK, iteration: WHOLE }));
const ENTRIES = { ...listOf(openRecord({ state: { enum: FEEDBACK_STATES }, stage: NONBLANK })), minItems: 1 };
const FEEDBACK = openRecord({
  items: listOf(
    openRecord({
      id: NONBLANK,
      file: NONBLANK,
      tag: NONBLANK,
      text: NONBLANK,
      source: NONBLANK,
      history: ENTRIES,
    }),
  ),
});

const TABLE = '\n# Artefacts\n';
/** A name that would break its row is written as JSON. */
const cellOf = (text: string) =>
  /[|\p{Cc}]|^["\s]|\s$/u.test(text) ? JSON.stringify(text).replaceAll('|', '\\u007c') : text;

export function formatWork({ settings, goal, artefacts }: Work): string {
  const rows = [
    ['File', 'Type', 'Cycle', 'Status'],
    Array(4).fill('---'),
    ...artefacts.map(({ file, type, cycle, status }) => [cellOf(file), type, cycle, status]),
  ];
  return formatFrontmatter(
    { ...settings, version: VERSION },
    `# Goal\n\n${goal}\n${TABLE}\n${rows.map((row) => `| ${row.join(' | ')} |`).join('\n')}`,
  );
}

/** The version comes first, since a newer file may have any shape. A list has one in each entry, and a file with none is of version 1. */
function versioned<T>(file: string, { data, at }: Parsed<unknown>, schema: Schema): T {
  for (const part of [data].flat()) checkFormatVersion(file, numberAt(part, 'version'), VERSION);
  return conform<T>(at, schema, data);
}

export function parseWork(text: string): Work {
  const { body, ...frontmatter } = parseFrontmatter(WORK_FILE, text, ANYTHING);
  const settings = versioned<WorkSettings>(WORK_FILE, frontmatter, SETTINGS);
  const cut = body.includes(TABLE) ? body.lastIndexOf(TABLE) : body.length;
  const rows = body
    .slice(cut)
    .split('\n')
    .filter((line) => line.startsWith('|'))
    .slice(2);
  const artefacts = rows.map((row) => {
    const [, file = '', type = '', cycle = '', status] = row.split('|').map((cell) => cell.trim());
    return {
      file: file.startsWith('"') ? String(tryParseJson(file)) : file,
      type,
      cycle,
      status: status as Artefact['status'],
    };
  });
  return {
    settings,
    goal: body
      .slice(0, cut)
      .replace(/^\s*# Goal\n/, '')
      .trim(),
    artefacts,
  };
}

const readYaml = <T>(file: string, text: string, schema: Schema) =>
  versioned<T>(file, parseYaml(file, text, ANYTHING), schema);

export const parseHistory = (text = '') =>
  text.trim() === '' ? [] : readYaml<HistoryEntry[]>(HISTORY_FILE, text, HISTORY);
export const parseFeedback = (text = '') =>
  text.trim() === '' ? [] : readYaml<{ items: FeedbackItem[] }>(FEEDBACK_FILE, text, FEEDBACK).items;

const formatYaml = (value: unknown) => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
export const formatHistory = (history: readonly HistoryEntry[]) =>
  formatYaml(history.map((entry) => ({ ...entry, version: VERSION })));
export const formatFeedback = (items: readonly FeedbackItem[]) => formatYaml({ version: VERSION, items });

export const finishedStages = (history: readonly HistoryEntry[]) =>
  history.flatMap(({ stage }) => (stage === ROUTER ? [] : stage));

/** How the cycle ended, if it has. */
export function endingOf(history: readonly HistoryEntry[]): HistoryEntry | undefined {
  const last = history.at(-1);
  return last?.route === 'done' || last?.route === 'blocked' ? last : undefined;
}
