import { between, type Schema, text } from '#domain/documents/schema';
import { NAMES } from '#domain/flows/config/fields';
import type { Node } from '#domain/graph/neighbours';
import type { EdgeRow } from '#domain/graph/rows';
import { takes } from '#domain/memory/arguments';
import {
  dumpGraph,
  getEntity,
  listEntities,
  neighbours,
  queryGraph,
  searchGraph,
  vacuumGraph,
  validateGraph,
} from '#operations/graph/reading';
import { changeEmbeddingModel, initGraph, resetGraph } from '#operations/graph/settings';
import {
  createEdgeType,
  createEntityType,
  createExtractor,
  dropType,
  renameType,
} from '#operations/graph/types';
import { putFacts, removeEdge } from '#operations/graph/writing';
import type { Tool } from '../tool';
import { CONFIRM, type DefineTool, TEXT } from './flow-tool';

type Relation = EdgeRow & { edge_type: string };

const NODE = { type: TEXT, name: TEXT };
const RELATION = takes({ from_type: TEXT, from_name: TEXT, edge_type: TEXT, to_type: TEXT, to_name: TEXT });
const ENDPOINTS: Schema = { ...NAMES, type: ['array', 'string'], description: 'Entity types, or "any".' };
const FLAG = { type: 'boolean', default: true };
const body = text('What it means. Agents are shown this.');
const depth = between(0, 10);

const rowOf = ({ from_name, from_type, to_name, to_type }: Relation): EdgeRow => ({
  from_name,
  from_type,
  to_name,
  to_type,
});

export const graphDataTools = (tool: DefineTool): Tool[] => [
  tool<Node>('memory_get', 'read', 'Returns one entity of the graph, or null.', takes(NODE), getEntity),
  tool<Node>('memory_list', 'read', "Lists a type's entities.", takes({ type: TEXT }), (site, { type }) =>
    listEntities(site, type),
  ),
  tool<Node & { depth?: number; edge_types?: string[] }>(
    'memory_neighbours',
    'read',
    'Returns the entities and edges around an entity, in both directions.',
    takes(NODE, { depth: { ...depth, default: 1 }, edge_types: NAMES }),
    (site, args) => neighbours(site, args, args.depth, args.edge_types),
  ),
  tool<{ sql: string }>(
    'memory_query',
    'read',
    'Runs one SQLite SELECT, recursive or not, over ent_<type>(name, value) and edge_<type>(from_type, from_name, to_type, to_name). At most 5 s and 1000 rows.',
    takes({ sql: TEXT }),
    (site, { sql }) => queryGraph(site, sql),
  ),
  tool<{ query_text: string; k?: number; type_filter?: string[] }>(
    'memory_search',
    'read',
    'Finds the entities nearest in meaning, or with embeddings off, by words.',
    takes(
      { query_text: text('What to look for.') },
      { k: { ...between(1, 100), default: 5 }, type_filter: NAMES },
    ),
    (site, { query_text, k, type_filter }) => searchGraph(site, query_text, k, type_filter),
  ),
  tool(
    'memory_dump',
    'read',
    "Returns each type's count, one type's entities, or one entity's surroundings.",
    takes({}, { ...NODE, depth }),
    dumpGraph,
  ),
  tool(
    'memory_validate',
    'read',
    'Lists the type files that no longer match the schema.',
    takes({}),
    validateGraph,
  ),
  tool(
    'memory_vacuum',
    'any',
    "Discards the graph's cache, which is built again when it is needed.",
    takes({}),
    vacuumGraph,
  ),
  tool<Node & { value: string }>(
    'memory_put',
    'work',
    'Adds or replaces an entity. Its value is at most 4096 bytes.',
    takes({ ...NODE, value: TEXT }),
    (site, { type, name, value }) => putFacts(site, [{ type, entity: { name, value } }]),
  ),
  tool<Relation>('memory_relate', 'work', 'Adds an edge.', RELATION, (site, args) =>
    putFacts(site, [{ type: args.edge_type, edge: rowOf(args) }]),
  ),
  tool<Relation>('memory_unrelate', 'work', 'Removes an edge.', RELATION, (site, args) =>
    removeEdge(site, args.edge_type, rowOf(args)),
  ),
];

export const graphSchemaTools = (tool: DefineTool): Tool[] => [
  tool<{ embeddings_enabled?: boolean; probe?: boolean }>(
    'memory_init',
    'config',
    'Turns the graph on.',
    takes({}, { embeddings_enabled: FLAG, probe: FLAG }),
    (site, args) => initGraph(site, args.embeddings_enabled, args.probe),
  ),
  tool<{ confirm: boolean }>(
    'memory_reset',
    'config',
    'Deletes every row, and keeps the types.',
    takes(CONFIRM),
    ({ root }, { confirm }) => resetGraph(root, confirm),
  ),
  tool(
    'memory_change_embedding_model',
    'config',
    'Embeds every entity anew, and writes nothing unless all succeed. A key is never saved.',
    takes({ model: text('Its name.'), dimensions: between(1, 16_384) }, { baseURL: TEXT, apiKey: TEXT }),
    changeEmbeddingModel,
  ),
  tool<{ name: string; body: string }>(
    'memory_create_entity_type',
    'config',
    'Declares a kind of entity.',
    takes({ name: TEXT, body }),
    ({ root }, args) => createEntityType(root, args.name, args.body),
  ),
  tool<Parameters<typeof createEdgeType>[1]>(
    'memory_create_edge_type',
    'config',
    'Declares a kind of edge.',
    takes({ name: TEXT, sources: ENDPOINTS, targets: ENDPOINTS, body }),
    ({ root }, args) => createEdgeType(root, args),
  ),
  ...(['entity', 'edge'] as const).flatMap((kind) => [
    tool<{ from: string; to: string }>(
      `memory_rename_${kind}_type`,
      'config',
      `Renames an ${kind} type, in its rows and wherever it is named.`,
      takes({ from: TEXT, to: TEXT }),
      ({ root }, { from, to }) => renameType(root, kind, from, to),
    ),
    tool<{ name: string; confirm?: boolean }>(
      `memory_drop_${kind}_type`,
      'config',
      `Deletes an ${kind} type and all that rests on it. Without confirm it returns a preview, to show the owner.`,
      takes({ name: TEXT }, CONFIRM),
      ({ root }, { name, confirm }) => dropType(root, kind, name, confirm),
    ),
  ]),
  tool<Parameters<typeof createExtractor>[1]>(
    'extractor_create',
    'config',
    'Declares a command that prints entities and edges as lines of JSON.',
    takes(
      { name: TEXT, command: TEXT, memoryWrite: NAMES, body },
      { timeout: { type: ['string', 'number'] } },
    ),
    ({ root }, args) => createExtractor(root, args),
  ),
];
