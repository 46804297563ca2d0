import { existsSync, readdirSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '#domain/processes/environment';
import { BLOCKER_FILE, STATE_DIR } from '#domain/tasks/work';
import {
  asText,
  type Change,
  editsAttributes,
  editsContent,
  indexInfo,
  isWithin,
  parseChanges,
  pathList,
} from '#domain/workspaces/changes';
import { hashFile } from '#stores/files/hash';
import { type Checkout, NO_DOWNLOADS } from './checkout';

/** What an agent and Foundry pass each other, which is no part of the work. */
const OWN_PATHS = [STATE_DIR, BLOCKER_FILE];
const MOST_IGNORED = 50;
/** An ignored folder with more files than this is named as a whole. */
const MOST_NAMED_IN_FOLDER = 5;

export interface Staging {
  /** The commit that the index was last made to match. */
  since: string;
  /** Names another index than the checkout's own. */
  env?: Environment;
  /** Chooses which of the files that nobody has staged are work. */
  admit?(paths: string[]): Promise<string[]>;
}

export interface Staged {
  tree: string;
  /** From the base. */
  changes: Change[];
  nestedRepositories: string[];
  ignored: string[];
  /** A conflict, as of `git stash pop`, that is resolved neither in the index nor in its file. */
  conflicted?: boolean;
}

/** Makes Foundry's index hold the work: the files as they stand, less what is nobody's work. */
export async function stageWork(checkout: Checkout, { since, env, admit }: Staging): Promise<Staged> {
  const { git, repository } = checkout;
  const { base } = checkout.record;
  const [leftovers, supplies] = [checkout.leftovers(), checkout.supplies()];
  const isWork = (raw: string) => {
    const path = asText(raw);
    const fromSetup = leftovers.isUntouched(path) || leftovers.isUntouched(`${path}/`);
    return !fromSetup && !supplies.has(path) && !isWithin(path, OWN_PATHS);
  };
  const updateIndex = async (options: string[], input: Buffer) => {
    if (input.length > 0) await git.run(['update-index', '-z', ...options], { env, input });
  };

  // Only the agent's own index knows of an ignored file that it has added by force, or has stopped tracking.
  const indexed = (await repository.stagedSince(since)).filter(({ path }) => isWork(path));
  const staged = indexed.filter(({ status }) => status !== 'U');
  await updateIndex(['--index-info'], indexInfo(staged, 'after'));
  const { edits, untracked, ignored } = await checkout.status(env);

  const missing = new Set(edits.filter(({ kind }) => kind === 'D').map(({ path }) => path));
  // A file that the agent's own sparse checkout leaves out is not deleted.
  const skipped = missing.size > 0 ? await repository.skippedPaths() : new Set<string>();
  await updateIndex(
    ['--force-remove', '--stdin'],
    pathList([...missing].filter((path) => !skipped.has(path))),
  );
  const leftOut = [...missing].filter((path) => skipped.has(path));
  // They are written again, since the agent's index is about to lose its record of them.
  if (leftOut.length > 0 && !env)
    await git.run(['checkout-index', '--force', '--index', '-z', '--stdin'], { input: pathList(leftOut) });
  const created = untracked.filter(isWork);
  const newFiles = created.filter((path) => !path.endsWith('/'));
  const present = [...staged.filter(({ status }) => status !== 'D'), ...edits].map(({ path }) => path);
  const toRead = [
    ...present.filter((path) => !missing.has(path)),
    ...((await admit?.(newFiles)) ?? newFiles),
  ];
  await updateIndex(['--add', '--replace', '--stdin'], pathList([...new Set(toRead)]));

  const diff = ['diff-index', '--cached', '-z', '--no-renames', '--ignore-submodules=none', base, '--'];
  const all = parseChanges((await git.bytes(diff, { env })).toString('latin1'));
  const notWork = new Set([
    ...all.filter(({ path }) => !isWork(path)),
    ...(await onlyConverted(checkout, all)),
  ]);
  await updateIndex(['--index-info'], indexInfo([...notWork], 'before'));
  const unkept = ignored.map(asText).filter((path) => !leftovers.has(path) && isWork(path));
  const unmerged = indexed
    .filter(({ status }) => status === 'U')
    .map(({ path }) => `:(literal)${asText(path)}`);
  const markers = ['grep', '--cached', '--quiet', '--basic-regexp', '-e', '^<<<<<<< ', '--', ...unmerged];
  return {
    conflicted: unmerged.length > 0 && (await git.ask(markers, { env })) !== undefined,
    tree: await git.run(['write-tree'], { env }),
    changes: all.filter((change) => !notWork.has(change)),
    nestedRepositories: created.filter((path) => path.endsWith('/')).map((path) => asText(path.slice(0, -1))),
    ignored: unkept
      .slice(0, MOST_IGNORED)
      .flatMap((path) => fewFilesIn(checkout.parts.files, path) ?? path)
      .slice(0, MOST_IGNORED),
  };
}

/**
 * A file that was committed before a rule about its line endings, or an LFS rule, differs whenever it is staged.
 * These are the changes whose file is still, byte for byte, what a checkout of the base writes.
 */
async function onlyConverted(checkout: Checkout, changes: readonly Change[]): Promise<Change[]> {
  let suspects = changes.filter(editsContent);
  if (changes.some(editsAttributes)) {
    // The agent has changed the rules, so a conversion that it staged is meant.
    const meant = new Set(
      (await checkout.repository.stagedSince(checkout.record.base)).map(({ path }) => path),
    );
    suspects = suspects.filter(({ path }) => !meant.has(path));
  }
  if (suspects.length === 0) return [];
  const scratch = await mkdtemp(join(tmpdir(), 'foundry-base-'));
  try {
    const env = { ...NO_DOWNLOADS, GIT_INDEX_FILE: join(scratch, 'index') };
    await checkout.git.run(['update-index', '-z', '--index-info'], {
      env,
      input: indexInfo(suspects, 'before'),
    });
    await checkout.git.run(['checkout-index', '--all', `--prefix=${scratch}/files/`], { env });
    const converted = [];
    for (const change of suspects) {
      const path = asText(change.path);
      if (await haveSameBytes(join(scratch, 'files', path), join(checkout.parts.files, path)))
        converted.push(change);
    }
    return converted;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function haveSameBytes(one: string, other: string): Promise<boolean> {
  if (!existsSync(one) || !existsSync(other) || statSync(one).size !== statSync(other).size) return false;
  return (await hashFile(one)) === (await hashFile(other));
}

/** The files at or below `path`, unless they are many. */
function fewFilesIn(root: string, path: string): string[] | undefined {
  if (!path.endsWith('/') || !existsSync(join(root, path))) return [path];
  const files: string[] = [];
  for (const entry of readdirSync(join(root, path), { withFileTypes: true })) {
    const below = fewFilesIn(root, `${path}${entry.name}${entry.isDirectory() ? '/' : ''}`);
    if (!below || files.push(...below) > MOST_NAMED_IN_FOLDER) return undefined;
  }
  return files;
}
