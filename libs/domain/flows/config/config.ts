import { textOfFile } from '../../documents/frontmatter';
import { FoundryError } from '../../errors';
import { compareText } from '../../text';
import {
  type Appraiser,
  type ArtefactType,
  type Cycle,
  type Flow,
  parseAppraiser,
  parseArtefactType,
  parseCycle,
  parseFlow,
} from './definitions';
import { CONFIG_DIR } from './fields';
import {
  type EdgeType,
  type EntityType,
  type Extractor,
  type GraphSettings,
  parseEdgeType,
  parseEntityType,
  parseExtractor,
  parseGraphSettings,
} from './graph-definitions';
import { type Law, parseLaws } from './laws';
import type { Warn } from './unknown-keys';

/** A project's `foundry/` folder. Each map is in the order of its files' names. */
export interface FlowConfig {
  flows: Map<string, Flow>;
  cycles: Map<string, Cycle>;
  artefactTypes: Map<string, ArtefactType>;
  appraisers: Map<string, Appraiser>;
  laws: Law[];
  graph?: GraphSettings;
  entityTypes: Map<string, EntityType>;
  edgeTypes: Map<string, EdgeType>;
  extractors: Map<string, Extractor>;
}

export interface ReadConfig {
  config: FlowConfig;
  /** The first fault of each file that could not be read, by its path. */
  unreadable: Map<string, string>;
  /** What the files say that has no effect, each with its file and line. */
  warnings: string[];
}

/** Reads every definition among these files, which are named from the repository's root. One bad file hides no other. */
export function readConfig(files: Readonly<Record<string, Uint8Array>>): ReadConfig {
  const unreadable = new Map<string, string>();
  const warnings: string[] = [];
  const warn: Warn = (warning) => warnings.push(warning);
  const paths = Object.keys(files).sort(compareText);
  function each<T>(
    pattern: string,
    parse: (file: string, name: string, text: string, warn: Warn) => T,
    isOptional = false,
  ): Map<string, T> {
    const matcher = new RegExp(`^${CONFIG_DIR}/${pattern.replace('*', '([^/.][^/]*)')}\\.md$`);
    const parsed = new Map<string, T>();
    for (const path of paths) {
      const [matched, name = ''] = matcher.exec(path) ?? [];
      const bytes = files[path];
      try {
        if (matched && bytes) parsed.set(name, parse(path, name, textOfFile(path, bytes), warn));
      } catch (error) {
        if (!(error instanceof FoundryError)) throw error;
        if (isOptional) warn(error.message);
        else unreadable.set(path, error.message);
      }
    }
    return parsed;
  }
  const general = each('laws/*', (file, _name, text) => parseLaws(file, text, warn));
  const particular = each('artefacts/*/laws', (file, type, text) => parseLaws(file, text, warn, type));
  const config = {
    flows: each('flows/*', parseFlow),
    cycles: each('cycles/*', parseCycle),
    artefactTypes: each('artefacts/*/definition', parseArtefactType),
    appraisers: each('appraisers/*', parseAppraiser),
    laws: [...general.values(), ...particular.values()].flat(),
    graph: each('memory/config', (file, _name, text) => parseGraphSettings(file, text, warn)).get(''),
    entityTypes: each('memory/entities/*', parseEntityType),
    edgeTypes: each('memory/edges/*', parseEdgeType),
    extractors: each('memory/extractors/*', parseExtractor),
  };
  for (const [id, { file, text }] of each(
    'artefacts/*/example',
    (file, _id, text) => ({ file, text }),
    true,
  )) {
    const type = config.artefactTypes.get(id);
    if (type) type.example = text.trim();
    else if (!unreadable.has(file.replace(/example\.md$/, 'definition.md')))
      warn(`${file}, line 1: no agent is shown this example; write a definition.md beside it`);
  }
  return { config, unreadable, warnings };
}

/** The general laws first, and then the type's own. */
export const lawsFor = ({ laws }: FlowConfig, typeId: string | undefined) =>
  laws.filter(({ artefactType }) => artefactType === undefined || artefactType === typeId);

/** Round-robin, so that with fewer appraisers than seats some sit twice. */
export function selectAppraisers(
  { appraisers }: FlowConfig,
  { appraisers: wanted }: ArtefactType,
  count = wanted.count,
): Appraiser[] {
  const pool = (wanted.allowed ?? [...appraisers.keys()]).flatMap((id) => appraisers.get(id) ?? []);
  return Array.from({ length: count }, (_, seat) => pool[seat % pool.length] ?? []).flat();
}
