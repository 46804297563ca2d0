import type { FlowConfig } from '../flows/config/config';
import { sha256 } from '../ids';
import { canonicalJson } from '../json';

export const GRAPH_DIR = 'foundry/memory';
export const SCHEMA_FILE = `${GRAPH_DIR}/schema.json`;
export const SETTINGS_FILE = `${GRAPH_DIR}/config.md`;

type Hashes = Record<string, { frontmatterHash: string }>;

/** The types that the stored rows were written for. */
export interface GraphSchema {
  /** The version of this file's own format. */
  format: 1;
  /** Counts the changes of types. */
  version: number;
  entities: Hashes;
  edges: Hashes;
  embeddings: { model: string; dimensions: number } | null;
}

const hashed = (frontmatter: object) => ({ frontmatterHash: sha256(canonicalJson(frontmatter)) });

export function schemaOf({ entityTypes, edgeTypes, graph }: FlowConfig, version: number): GraphSchema {
  const { enabled, model = '', dimensions = 0 } = graph?.embeddings ?? {};
  return {
    format: 1,
    version,
    entities: Object.fromEntries([...entityTypes.keys()].map((type) => [type, hashed({ type })])),
    edges: Object.fromEntries(
      [...edgeTypes.values()].map(({ name, sources, targets }) => [
        name,
        hashed({ type: name, sources, targets }),
      ]),
    ),
    embeddings: enabled ? { model, dimensions } : null,
  };
}

export interface Drift {
  kind: 'unknown-type' | 'frontmatter-mismatch' | 'missing-file';
  name: string;
  message: string;
}

/** Where the type files have been changed by hand, and the stored rows may no longer fit them. */
export function driftOf(config: FlowConfig, stored: GraphSchema): Drift[] {
  const now = schemaOf(config, stored.version);
  return (['entities', 'edges'] as const).flatMap((group) =>
    [...new Set([...Object.keys(now[group]), ...Object.keys(stored[group])])].flatMap((name): Drift[] => {
      const [is, was] = [now, stored].map((schema) =>
        Object.hasOwn(schema[group], name) ? schema[group][name]?.frontmatterHash : undefined,
      );
      if (is === was) return [];
      const file = `${GRAPH_DIR}/${group}/${name}.md`;
      if (was === undefined)
        return [
          { kind: 'unknown-type', name, message: `${file}, line 1: ${SCHEMA_FILE} does not know this type` },
        ];
      return [
        is === undefined
          ? { kind: 'missing-file', name, message: `${file} is missing` }
          : { kind: 'frontmatter-mismatch', name, message: `${file}, line 2: its frontmatter has changed` },
      ];
    }),
  );
}
