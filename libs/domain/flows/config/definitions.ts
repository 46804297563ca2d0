import { proseLines } from '../../documents/fences';
import type { Parsed, Place } from '../../documents/frontmatter';
import { between, NONBLANK } from '../../documents/schema';
import { invalid } from '../../errors';
import { leavesFolder } from '../../gates/definitions';
import { baseOf, parseStages, STAGE_BASES, type Stage, type StageBase } from '../stages';
import { checkId, checkOwnName, NAMES, requireBody, settings } from './fields';
import { parseSettings, type Warn } from './unknown-keys';

interface Definition {
  id: string;
  name: string;
  body: string;
  at: Place;
}

export interface Flow extends Definition {
  cycles: { id: string; place: string }[];
  /** Only a hint: any cycle may start once its inputs are on disk. */
  startingCycles: string[];
}

/** What bounds a cycle's rounds, and when a person is asked. */
export interface CycleLimits {
  maxIterations: number;
  humanAppraise: boolean;
  deadlockAppraise: boolean;
  deadlockIterations: number;
}

export interface Cycle extends Definition, CycleLimits {
  outputType: string;
  inputs?: { type: 'any-of' | 'all-of'; artefacts: string[] };
  targets: string[];
  models: Partial<Record<StageBase, string>>;
  stages?: Stage[];
  memory: { read: string[]; write: string[] };
  extractors: string[];
}

export interface ArtefactType extends Definition {
  filePatterns: string[];
  appraisers: { count: number; allowed?: string[] };
  /** The structure that forge is to follow, from `example.md`. */
  example?: string;
}

export interface Appraiser extends Definition {
  model?: string;
}

const NAMED = { id: NONBLANK, name: NONBLANK };
const FLAG = { type: 'boolean' };

const FLOW = settings({ ...NAMED, 'starting-cycles': NAMES });
const APPRAISER = settings({ ...NAMED, model: NONBLANK });
const ARTEFACT_TYPE = settings(
  {
    ...NAMED,
    'file-patterns': { ...NAMES, minItems: 1 },
    appraisers: settings({ count: between(1, 20), allowed: { ...NAMES, minItems: 1 } }),
  },
  'file-patterns',
);
const CYCLE = settings(
  {
    ...NAMED,
    'output-type': NONBLANK,
    inputs: settings(
      { type: { enum: ['any-of', 'all-of'] }, artefacts: { ...NAMES, minItems: 1 } },
      'type',
      'artefacts',
    ),
    targets: NAMES,
    'max-iterations': between(1, 100),
    'human-appraise': FLAG,
    'deadlock-appraise': FLAG,
    // At 1, feedback would be deadlocked before forge had seen it.
    'deadlock-iterations': between(2, 100),
    models: settings(Object.fromEntries(STAGE_BASES.map((base) => [base, NONBLANK]))),
    stages: NAMES,
    memory: settings({ read: NAMES, write: NAMES }),
    assay: settings({ extractors: { ...NAMES, minItems: 1 } }, 'extractors'),
  },
  'output-type',
);

function read<Fields>(
  file: string,
  id: string,
  text: string,
  schema: typeof FLOW,
  warn: Warn,
  laterKeys?: string[],
) {
  const { data, at, body, bodyLine } = parseSettings<Fields & { id?: string; name?: string }>(
    file,
    text,
    schema,
    warn,
    laterKeys,
  );
  checkId(file, 'name', id);
  checkOwnName(at('id'), 'id', data.id, id);
  const definition: Definition = { id, name: data.name ?? id, body: body.trim(), at };
  return { definition, data, lines: proseLines(body, bodyLine), bodyPlace: `${file}, line ${bodyLine}` };
}

export function parseFlow(file: string, id: string, text: string, warn: Warn): Flow {
  const { definition, data, lines, bodyPlace } = read<{ 'starting-cycles'?: string[] }>(
    file,
    id,
    text,
    FLOW,
    warn,
  );
  const cycles: Flow['cycles'] = [];
  let listing = false;
  for (const { text: line, number } of lines.filter(({ quoted }) => !quoted)) {
    if (/^#{1,2}\s/.test(line)) listing = /^##\s+cycles:?\s*$/i.test(line);
    // Words after the id are the author's remark on it.
    const cycle = /^(?:[-*+]|\d+[.)])\s+[`*]*([^\s`*:,]+)/.exec(line)?.[1];
    if (listing && cycle !== undefined) cycles.push({ id: cycle, place: `${file}, line ${number}` });
  }
  if (cycles.length === 0)
    throw invalid(`${bodyPlace}: the flow has no cycles; list their ids as bullets under "## Cycles"`);
  return { ...definition, cycles, startingCycles: data['starting-cycles'] ?? [] };
}

interface CycleFields extends Partial<Pick<Cycle, 'inputs' | 'targets' | 'models'>> {
  'output-type': string;
  'max-iterations'?: number;
  'human-appraise'?: boolean;
  'deadlock-appraise'?: boolean;
  'always-human-appraise'?: unknown;
  'deadlock-human-appraise'?: unknown;
  'deadlock-iterations'?: number;
  stages?: string[];
  memory?: Partial<Cycle['memory']>;
  assay?: { extractors: string[] };
}

const LATER_NAMES = {
  'human-appraise': 'always-human-appraise',
  'deadlock-appraise': 'deadlock-human-appraise',
} as const;

/** A setting that has two names. Where the file leaves any doubt, a person is asked. */
function asksPerson({ data, at }: Parsed<CycleFields>, key: keyof typeof LATER_NAMES, warn: Warn) {
  const laterKey = LATER_NAMES[key];
  const [first, later] = [data[key], data[laterKey] ?? undefined];
  if (later === undefined) return first;
  if (typeof later === 'boolean' && later === (first ?? later)) return later;
  const [doubt, fix] =
    typeof later === 'boolean'
      ? [`contradicts ${key}`, 'remove one']
      : ['is neither true nor false', 'write one of those, without quotes'];
  warn(`${at(laterKey)}: ${laterKey} ${doubt}, so a person is asked; ${fix}`);
  return true;
}

export function parseCycle(file: string, id: string, text: string, warn: Warn): Cycle {
  const { definition, data } = read<CycleFields>(file, id, text, CYCLE, warn, Object.values(LATER_NAMES));
  const parsed = { data, at: definition.at };
  const humanAppraise = asksPerson(parsed, 'human-appraise', warn) ?? false;
  const stages = data.stages && parseStages(definition.at('stages'), data.stages, id);
  // The later name adds its stage to a list that lacks it. Such a file has always loaded.
  if (
    humanAppraise &&
    !data['human-appraise'] &&
    stages?.every((stage) => baseOf(stage) !== 'human-appraise')
  )
    stages.push(`human-appraise:${id}`);
  return {
    ...definition,
    outputType: data['output-type'],
    inputs: data.inputs,
    targets: data.targets ?? [],
    maxIterations: data['max-iterations'] ?? 3,
    humanAppraise,
    deadlockAppraise: asksPerson(parsed, 'deadlock-appraise', warn) ?? true,
    deadlockIterations: data['deadlock-iterations'] ?? 5,
    models: data.models ?? {},
    stages,
    memory: { read: data.memory?.read ?? [], write: data.memory?.write ?? [] },
    extractors: data.assay?.extractors ?? [],
  };
}

export function parseArtefactType(file: string, id: string, text: string, warn: Warn): ArtefactType {
  type Fields = { 'file-patterns': string[]; appraisers?: Partial<ArtefactType['appraisers']> };
  const { definition, data } = read<Fields>(file, id, text, ARTEFACT_TYPE, warn);
  const filePatterns = data['file-patterns'].map((given, index) => {
    const pattern = given.trim().replace(/^\.\//, '');
    if (leavesFolder(pattern) || pattern.startsWith('!'))
      throw invalid(
        `${definition.at(`file-patterns[${index}]`)}: "${given}" names no files inside the repository; write a glob from its root`,
      );
    return pattern;
  });
  return {
    ...definition,
    filePatterns,
    appraisers: { count: data.appraisers?.count ?? 3, allowed: data.appraisers?.allowed },
  };
}

export function parseAppraiser(file: string, id: string, text: string, warn: Warn): Appraiser {
  const { definition, data, bodyPlace } = read<{ model?: string }>(file, id, text, APPRAISER, warn);
  return {
    ...definition,
    model: data.model,
    body: requireBody(bodyPlace, definition.body, 'describe how this appraiser judges'),
  };
}
