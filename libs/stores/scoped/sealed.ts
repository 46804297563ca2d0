import { hasCode, messageOf, precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { hashOf } from '#domain/scoped/artifacts';
import type { Loaded } from '#domain/scoped/run';
import { formatStore, parseStore } from '../files/json-store';
import { readPlainFile } from './plain-files';

const MOST_RECORD_BYTES = 32 * 1024 * 1024;

/** A private record carries the hash of its own content, so that an edit by hand cannot pass for Foundry's. */
export const sealed = (record: object) => formatStore({ ...record, seal: hashOf(record) });

/** Reads a file of the project, and turns whatever goes wrong into a state. */
export function load<T>(
  root: string,
  path: string,
  parse: (bytes: Buffer) => T,
  maxBytes?: number,
): Loaded<T> {
  try {
    const bytes = readPlainFile(root, path, maxBytes);
    return { status: 'ok', value: parse(bytes), sha256: sha256(bytes) };
  } catch (error) {
    return hasCode(error, 'NOT_FOUND')
      ? { status: 'missing', problem: `${path} is missing` }
      : { status: 'invalid', problem: messageOf(error) };
  }
}

export const loadSealed = <T>(root: string, path: string): Loaded<T> =>
  load(
    root,
    path,
    (bytes) => {
      const { seal, ...record } = parseStore(path, bytes, 1);
      if (seal !== hashOf(record)) throw precondition(`${path} was altered`);
      return record as T;
    },
    MOST_RECORD_BYTES,
  );
