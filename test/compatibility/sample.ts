import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lockFile } from '#stores/files/lock';
import { TestFoundry } from '#test/foundry';
import { inCheckout } from '#test/processes';
import { atEnd } from '#test/scratch';

/** Stores hold absolute paths, so a sample is always opened where it was made. */
export const SAMPLE_FOLDER = '/tmp/foundry-sample';
export const SAMPLES = inCheckout('test/compatibility/samples');
export const inSample = (path: string) => join(SAMPLE_FOLDER, path);

/** What the build that made a sample said about it, and the ids that later builds carry on from. */
export interface Testimony {
  answers: { args: string[]; answer: object }[];
  ids: Record<'held' | 'preserved' | 'landed' | 'loop', string>;
}

let turn: Promise<unknown> | undefined;

/** A Foundry in the sample's folder, which is empty but for the archive, if one is given. */
export async function inSampleFolder(archive?: string, program?: string): Promise<TestFoundry> {
  const remove = () => rmSync(SAMPLE_FOLDER, { recursive: true, force: true });
  turn ??= lockFile(`${SAMPLE_FOLDER}.lock`, { waitMs: 600_000 }).then((lock) =>
    atEnd(() => {
      remove();
      lock.release();
    }),
  );
  await turn;
  remove();
  mkdirSync(SAMPLE_FOLDER, { mode: 0o700 });
  if (archive) execFileSync('tar', ['-xpzf', archive, '--no-same-owner', '-C', SAMPLE_FOLDER]);
  return TestFoundry.prepare({ folder: SAMPLE_FOLDER, program, privateRedis: true });
}
