import { readStoreBytes } from './json-store';

/** A file that is read at each use, so that an edit needs no restart, and parsed again only when its bytes differ. */
export function parsedFile<T>(path: string, parse: (path: string, bytes: Buffer | undefined) => T): () => T {
  let last: { bytes?: Buffer; value: T } | undefined;
  return () => {
    const bytes = readStoreBytes(path);
    const isSame = bytes && last?.bytes ? bytes.equals(last.bytes) : bytes === last?.bytes;
    if (!last || !isSame) last = { bytes, value: parse(path, bytes) };
    return last.value;
  };
}
