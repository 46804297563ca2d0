import { formatFrontmatter } from '#domain/documents/frontmatter';
import { checkId } from '#domain/flows/config/fields';
import type { Endpoints } from '#domain/flows/config/graph-definitions';
import { declared, edgeKey, relationFile } from '#domain/graph/rows';
import { GRAPH_DIR } from '#domain/graph/schema';
import { type Reshaping, reshape } from './reshaping';

const entityFile = (name: string) => `${GRAPH_DIR}/entities/${name}.md`;
const edgeFile = (name: string) => `${GRAPH_DIR}/edges/${name}.md`;
const extractorFile = (name: string) => `${GRAPH_DIR}/extractors/${name}.md`;

function createType(root: string, name: string, path: string, fields: object, body: string) {
  return reshape(root, (reshaping) => {
    reshaping.checkFreeTypeName(name);
    reshaping.create(path, formatFrontmatter({ type: name, ...fields }, body));
    return { ok: true, type: name, path };
  });
}

export const createEntityType = (root: string, name: string, body: string) =>
  createType(root, name, entityFile(name), {}, body);

export const createEdgeType = (
  root: string,
  { name, body, ...ends }: { name: string; body: string; sources: Endpoints; targets: Endpoints },
) => createType(root, name, edgeFile(name), { sources: ends.sources, targets: ends.targets }, body);

interface NewExtractor {
  name: string;
  command: string;
  memoryWrite: string[];
  body: string;
  timeout?: string | number;
}

export const createExtractor = (root: string, { name, command, memoryWrite, body, timeout }: NewExtractor) =>
  reshape(root, (reshaping) => {
    checkId('the extractor', 'name', name);
    reshaping.create(
      extractorFile(name),
      formatFrontmatter({ command, memory: { write: memoryWrite }, timeout }, body),
    );
    return { ok: true, path: extractorFile(name) };
  });

/** Puts `to` in the place of a type in what extractors reported, or without it forgets those rows. */
function retypeReports({ config, rows }: Reshaping, from: string, to?: string): void {
  for (const reported of [...config.extractors.keys()].map((name) => rows.reported(name))) {
    for (const [key, parts] of [...reported]) {
      const typePlaces = parts.length > 2 ? [0, 1, 3] : [0];
      if (!typePlaces.some((place) => parts[place] === from)) continue;
      reported.delete(key);
      const renamed = parts.map((part, place) =>
        to && typePlaces.includes(place) && part === from ? to : part,
      );
      if (to) reported.set(renamed.join('\t'), renamed);
    }
  }
}

/** The same for the permissions of cycles and extractors. */
function retypePermissions(reshaping: Reshaping, from: string, to?: string): void {
  const update = (path: string, list: 'read' | 'write', types: readonly string[]) => {
    if (types.includes(from)) reshaping.edit(path, [['memory', list], replaced(types, from, to)]);
  };
  for (const { id, memory } of reshaping.config.cycles.values())
    for (const list of ['read', 'write'] as const) update(`foundry/cycles/${id}.md`, list, memory[list]);
  for (const { name, writes } of reshaping.config.extractors.values())
    update(extractorFile(name), 'write', writes);
}

const replaced = (types: readonly string[], from: string, to?: string) =>
  types.flatMap((type) => (type === from ? (to ?? []) : type));

function moveType(
  reshaping: Reshaping,
  fileOf: (name: string) => string,
  from: string,
  to: string | undefined,
): void {
  if (to !== undefined) {
    reshaping.checkFreeTypeName(to);
    reshaping.create(fileOf(to), reshaping.textOf(fileOf(from)));
    reshaping.edit(fileOf(to), [['type'], to]);
  }
  reshaping.changes[fileOf(from)] = undefined;
  reshaping.rows.removeFile(relationFile(from));
  retypeReports(reshaping, from, to);
}

/** Renames an edge type, or without `to` drops it. Returns how many rows it had. */
function moveEdgeType(reshaping: Reshaping, from: string, to?: string): number {
  declared(reshaping.config.edgeTypes, 'edge type', from);
  const rows = reshaping.rows.edges(from);
  moveType(reshaping, edgeFile, from, to);
  if (to !== undefined) for (const edge of rows.values()) reshaping.rows.put({ type: to, edge });
  return rows.size;
}

function moveEntityType(reshaping: Reshaping, from: string, to?: string) {
  const { config, rows } = reshaping;
  declared(config.entityTypes, 'entity type', from);
  const entities = rows.entities(from);
  moveType(reshaping, entityFile, from, to);
  if (to !== undefined) for (const entity of entities.values()) rows.put({ type: to, entity });
  retypePermissions(reshaping, from, to);
  const affectedEdges = [...config.edgeTypes.values()].flatMap((type) => {
    const { name } = type;
    const ends = (['sources', 'targets'] as const).flatMap((end) => {
      const types = type[end];
      return types !== 'any' && types.includes(from) ? [{ end, types: replaced(types, from, to) }] : [];
    });
    if (ends.some(({ types }) => types.length === 0))
      return [{ name, action: 'cascadeDrop', rowsAffected: moveEdgeType(reshaping, name) }];
    for (const { end, types } of ends) reshaping.edit(edgeFile(name), [[end], types]);
    const touched = [...rows.edges(name).values()].filter(
      (edge) => edge.from_type === from || edge.to_type === from,
    );
    for (const edge of touched) {
      rows.edges(name).delete(edgeKey(edge));
      const [from_type, to_type] = replaced([edge.from_type, edge.to_type], from, to);
      if (from_type && to_type) rows.put({ type: name, edge: { ...edge, from_type, to_type } });
    }
    return ends.length + touched.length > 0 ? [{ name, action: 'prune', rowsAffected: touched.length }] : [];
  });
  return { entityRows: entities.size, affectedEdges };
}

export const renameType = (root: string, kind: 'entity' | 'edge', from: string, to: string) =>
  reshape(root, (reshaping) => {
    (kind === 'entity' ? moveEntityType : moveEdgeType)(reshaping, from, to);
    return { ok: true, from, to };
  });

/** Without `confirm` it says what would go. */
export async function dropType(root: string, kind: 'entity' | 'edge', name: string, confirm = false) {
  const preview = await reshape(
    root,
    (reshaping) =>
      kind === 'entity' ? moveEntityType(reshaping, name) : { rows: moveEdgeType(reshaping, name) },
    confirm,
  );
  return confirm ? { ok: true, dropped: name, ...preview } : { requiresConfirm: true, preview };
}
