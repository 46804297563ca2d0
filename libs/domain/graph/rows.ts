import { invalid } from '../errors';
import type { FlowConfig } from '../flows/config/config';
import type { Endpoints } from '../flows/config/graph-definitions';
import { isObject, tryParseJson } from '../json';
import { didYouMean, truncate } from '../text';

export const DATA_DIR = 'foundry-memory';
export const relationFile = (type: string) => `${DATA_DIR}/relations/${type}.ndjson`;
/** The rows that an extractor last reported, so that those it no longer does can be removed. */
export const reportFile = (extractor: string) => `${DATA_DIR}/extracted/${extractor}.ndjson`;

const MOST_VALUE_BYTES = 4096;

export interface EntityRow {
  name: string;
  value: string;
  embedding?: number[];
}

export interface EdgeRow {
  from_name: string;
  from_type: string;
  to_name: string;
  to_type: string;
}

export type Fact = { type: string; entity: EntityRow } | { type: string; edge: EdgeRow };

/** No name holds a tab, and a tab sorts before any character that one does. */
export const edgeKey = ({ from_type, from_name, to_type, to_name }: EdgeRow) =>
  [from_type, from_name, to_type, to_name].join('\t');
export const factKey = (fact: Fact) =>
  `${fact.type}\t${'entity' in fact ? fact.entity.name : edgeKey(fact.edge)}`;

/** The entity types that a cycle may read and write. Outside a cycle there is none, and all is allowed. */
export type Access = { read: readonly string[]; write: readonly string[] } | undefined;

export const mayRead = (access: Access, type: string) => access?.read.includes(type) ?? true;
export const maySeeEdge = (access: Access, { from_type, to_type }: EdgeRow) =>
  !access || [from_type, to_type].some((type) => access.read.includes(type) || access.write.includes(type));

export function declared<T>(types: ReadonlyMap<string, T>, kind: string, name: string): T {
  const type = types.get(name);
  if (type) return type;
  throw invalid(
    `there is no ${kind} "${truncate(name, 80)}"${didYouMean(name, [...types.keys()])}; declare it under foundry/, or correct the name`,
  );
}

const allows = (endpoints: Endpoints, type: string) => endpoints === 'any' || endpoints.includes(type);

function checkName(name: string): void {
  if (name === '' || /[\0\t\r\n\p{Cs}]/u.test(name))
    throw invalid(
      `the name ${JSON.stringify(truncate(name, 80))} is empty, or holds a tab, a line end or NUL; change it`,
    );
}

/** Refuses a fact that does not fit the declared types, or that `writable` does not cover. */
export function checkFact(config: FlowConfig, fact: Fact, writable: readonly string[] | undefined): void {
  const types = 'entity' in fact ? [fact.type] : [fact.edge.from_type, fact.edge.to_type];
  for (const type of types) declared(config.entityTypes, 'entity type', type);
  if ('entity' in fact) {
    checkName(fact.entity.name);
    if (Buffer.byteLength(fact.entity.value) > MOST_VALUE_BYTES)
      throw invalid(
        `the value of ${truncate(fact.entity.name, 80)} is over ${MOST_VALUE_BYTES} bytes; shorten it`,
      );
  } else {
    const { from_type, from_name, to_type, to_name } = fact.edge;
    const { sources, targets } = declared(config.edgeTypes, 'edge type', fact.type);
    [from_name, to_name].forEach(checkName);
    if (!allows(sources, from_type) || !allows(targets, to_type))
      throw invalid(
        `${fact.type} cannot lead from a ${from_type} to a ${to_type}; see its sources and targets`,
      );
  }
  if (writable && !types.some((type) => writable.includes(type)))
    throw invalid(
      `there is no permission to write ${[...new Set(types)].join(' or ')}; add it to memory.write`,
    );
}

/** The relation files that writing these entity types can change. */
export function writableFiles({ edgeTypes }: FlowConfig, writable: readonly string[]): string[] {
  const edges = [...edgeTypes.values()].filter(({ sources, targets }) =>
    writable.some((type) => allows(sources, type) || allows(targets, type)),
  );
  return [...writable, ...edges.map(({ name }) => name)].map(relationFile);
}

function fieldsOf<Key extends string>(
  value: unknown,
  texts: readonly Key[],
  others: readonly string[] = [],
): Record<Key, string> & Record<string, unknown> {
  if (!isObject(value)) throw invalid('it is not a JSON object; write one to a line');
  const unknown = Object.keys(value).find((key) => !others.includes(key) && !texts.includes(key as Key));
  if (unknown !== undefined) throw invalid(`it has the unknown field "${truncate(unknown, 40)}"; remove it`);
  const missing = texts.find((key) => typeof value[key] !== 'string');
  if (missing !== undefined) throw invalid(`it has no text under "${missing}"; add it`);
  return value as Record<Key, string>;
}

/** One row as extractors print it. */
export function parseFact(row: unknown): Fact {
  const kind = isObject(row) ? row.kind : 'entity';
  if (kind === 'entity') {
    const { type, name, value } = fieldsOf(row, ['kind', 'type', 'name', 'value']);
    return { type, entity: { name, value } };
  }
  if (kind !== 'edge') throw invalid('its kind is unknown; use "entity" or "edge"');
  const fields = fieldsOf(row, ['kind', 'edge'], ['from', 'to']);
  const [from, to] = [fieldsOf(fields.from, ['type', 'name']), fieldsOf(fields.to, ['type', 'name'])];
  return {
    type: fields.edge,
    edge: { from_name: from.name, from_type: from.type, to_name: to.name, to_type: to.type },
  };
}

/** Nothing, for a blank line or a comment. */
export const parseFactLine = (line: string) =>
  /^\s*(#|$)/.test(line) ? undefined : parseFact(tryParseJson(line.trim()));
