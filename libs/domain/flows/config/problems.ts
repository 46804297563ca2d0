import { didYouMean } from '../../text';
import { patternsOverlap } from '../patterns';
import { baseOf } from '../stages';
import { type FlowConfig, lawsFor, type ReadConfig } from './config';
import type { Cycle } from './definitions';
import { CONFIG_DIR } from './fields';

const KINDS = {
  cycles: ['cycle', 'cycles/*'],
  artefactTypes: ['artefact type', 'artefacts/*/definition'],
  appraisers: ['appraiser', 'appraisers/*'],
  entityTypes: ['entity type', 'memory/entities/*'],
  extractors: ['extractor', 'memory/extractors/*'],
} as const;

type Lookup = (place: string, kind: keyof typeof KINDS, id: string) => string[];

/** Every fault of a config, each with its file and line. `tracked` are the repository's files, which show where globs overlap. */
export function configProblems(
  { config, unreadable }: ReadConfig,
  tracked: readonly string[] = [],
): string[] {
  const lookUp: Lookup = (place, kind, id) => {
    const [noun, pattern] = KINDS[kind];
    const file = `${CONFIG_DIR}/${pattern.replace('*', () => id)}.md`;
    // A file that cannot be read is reported once, and not again by all that name it.
    if (config[kind].has(id) || unreadable.has(file)) return [];
    return [
      `${place}: there is no ${noun} "${id}"${didYouMean(id, [...config[kind].keys()])}; correct the name, or write ${file}`,
    ];
  };
  const graphIsOn = config.graph?.enabled ?? unreadable.has(`${CONFIG_DIR}/memory/config.md`);
  return [
    ...unreadable.values(),
    ...flowProblems(config, lookUp),
    ...[...config.cycles.values()].flatMap((cycle) => [
      ...cycleProblems(config, cycle, lookUp),
      ...assayProblems(config, cycle, graphIsOn),
    ]),
    ...typeProblems(config, tracked, lookUp),
    ...lawProblems(config, lookUp),
    ...graphProblems(config, lookUp),
  ];
}

function* flowProblems({ flows }: FlowConfig, lookUp: Lookup): Generator<string> {
  for (const { cycles, startingCycles, at } of flows.values()) {
    for (const { id, place } of cycles) yield* lookUp(place, 'cycles', id);
    for (const [index, id] of startingCycles.entries())
      if (!cycles.some((cycle) => cycle.id === id))
        yield `${at(`starting-cycles[${index}]`)}: ${id} is no cycle of this flow; list it under "## Cycles"`;
  }
}

function* cycleProblems(config: FlowConfig, cycle: Cycle, lookUp: Lookup): Generator<string> {
  const { at, outputType, inputs, targets, memory, extractors, stages, humanAppraise } = cycle;
  const each = (field: string, kind: keyof typeof KINDS, ids: readonly string[] = []) =>
    ids.flatMap((id, index) => lookUp(at(`${field}[${index}]`), kind, id));
  yield* lookUp(at('output-type'), 'artefactTypes', outputType);
  yield* each('inputs.artefacts', 'artefactTypes', inputs?.artefacts);
  yield* each('targets', 'cycles', targets);
  yield* each('memory.read', 'entityTypes', memory.read);
  yield* each('memory.write', 'entityTypes', memory.write);
  yield* each('assay.extractors', 'extractors', extractors);
  if (!stages) return;
  // A list of stages must not quietly leave out what the rest of the config asks for.
  const lacks = (base: string) => !stages.some((stage) => baseOf(stage) === base);
  const validated = lawsFor(config, outputType).find(({ validators }) => validators.length > 0);
  if (validated && lacks('quench'))
    yield `${at('stages')}: the law ${validated.id} has validators, which no stage would run; add quench`;
  if (humanAppraise && lacks('human-appraise'))
    yield `${at('stages')}: human-appraise is on, but is not among the stages; add it`;
  if (extractors.length > 0 === lacks('assay'))
    yield `${at('stages')}: an assay stage and assay.extractors go together; give both, or neither`;
}

function* assayProblems(
  config: FlowConfig,
  { at, extractors, memory }: Cycle,
  graphIsOn: boolean,
): Generator<string> {
  if (extractors.length > 0 && !graphIsOn)
    yield `${at('assay')}: an assay needs the graph; set "enabled: true" in ${CONFIG_DIR}/memory/config.md`;
  for (const [index, name] of extractors.entries()) {
    const forbidden = config.extractors.get(name)?.writes.find((type) => !memory.write.includes(type));
    if (forbidden)
      yield `${at(`assay.extractors[${index}]`)}: ${name} writes ${forbidden}, which this cycle may not; add it to memory.write`;
  }
}

function* typeProblems(
  { artefactTypes }: FlowConfig,
  tracked: readonly string[],
  lookUp: Lookup,
): Generator<string> {
  const types = [...artefactTypes.values()];
  for (const [index, { at, appraisers, filePatterns }] of types.entries()) {
    for (const [seat, id] of (appraisers.allowed ?? []).entries())
      yield* lookUp(at(`appraisers.allowed[${seat}]`), 'appraisers', id);
    for (const other of types.slice(0, index)) {
      const shared = patternsOverlap(filePatterns, other.filePatterns, tracked);
      if (shared)
        yield `${at('file-patterns')}: a file such as ${shared} would also be a ${other.id}; narrow the patterns of one`;
    }
  }
}

function* lawProblems({ laws }: FlowConfig, lookUp: Lookup): Generator<string> {
  for (const law of laws) {
    const first = laws.find(({ id }) => id === law.id) ?? law;
    if (first !== law)
      yield `${law.file}, line ${law.lines[0]}: ${first.file} has a law ${law.id} too, at line ${first.lines[0]}; rename one`;
    if (law.artefactType !== undefined && laws.find(({ file }) => file === law.file) === law)
      yield* lookUp(`${law.file}, line 1`, 'artefactTypes', law.artefactType);
  }
}

function* graphProblems(
  { entityTypes, edgeTypes, extractors }: FlowConfig,
  lookUp: Lookup,
): Generator<string> {
  for (const edge of edgeTypes.values()) {
    if (entityTypes.has(edge.name))
      yield `${edge.at('type')}: ${edge.name} is an entity type too; rename one`;
    for (const end of ['sources', 'targets'] as const) {
      const types = edge[end];
      if (types !== 'any')
        for (const [index, type] of types.entries())
          yield* lookUp(edge.at(`${end}[${index}]`), 'entityTypes', type);
    }
  }
  for (const { at, writes } of extractors.values())
    for (const [index, type] of writes.entries())
      yield* lookUp(at(`memory.write[${index}]`), 'entityTypes', type);
}
