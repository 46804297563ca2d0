import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { EXPORT_MARK, markdownTree } from '#domain/memory/export';
import { type MemoryRecord, RECORD_KINDS } from '#domain/memory/records';
import { replaceFile } from '#stores/files/atomic';
import { cannotSave, persisting } from '#stores/files/json-store';
import { readRange } from '#stores/files/lines';
import type { MemoryClient } from './client';

/** Writes a project's memory into `folder`, on this machine, and returns the files. */
export async function exportMemory(
  memory: MemoryClient,
  project_key: string,
  folder: string,
): Promise<string[]> {
  const pages: MemoryRecord[][] = [];
  for (const kind of RECORD_KINDS) {
    for (let skip = 0; ; ) {
      const page = await memory.call('list_records', { project_key, kind, skip });
      if (page.length === 0) break;
      pages.push(page);
      skip += page.length;
    }
  }
  const files = [...markdownTree(project_key, pages.flat())].map(([name, text]) => ({
    path: join(folder, name),
    text,
  }));
  return persisting(cannotSave(folder), () => {
    const foreign = files.find(
      ({ path }) => existsSync(path) && readRange(path, 0, EXPORT_MARK.length).toString() !== EXPORT_MARK,
    );
    if (foreign)
      throw precondition(`${foreign.path} is not from an export; move it, or choose another --out`);
    for (const { path, text } of files) replaceFile(path, text);
    return files.map(({ path }) => path);
  });
}
