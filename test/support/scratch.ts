import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from '@jest/globals';

const cleanups: (() => unknown)[] = [];

/** Runs when the test file ends, in reverse order. */
export const atEnd = (cleanup: () => unknown) => void cleanups.push(cleanup);

afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'foundry-test-')));
  atEnd(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** A file that begins with `#!` is made executable. */
export function writeFiles(folder: string, files: Record<string, string | Buffer>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.toString().startsWith('#!') ? 0o755 : 0o644 });
  }
}
