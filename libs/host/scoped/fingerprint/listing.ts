import { existsSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { messageOf, precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { PRIVATE_STATE } from '#stores/scoped/private-state';
import { Git, GitError } from '../../git/git';
import { ifReachable, onDisk, type RawPath, rawPath, statsOf, textPath } from './file-state';
import { pathsIn, readIndex, summarizeIndex } from './git-index';

const ENV_FILE = /(^|\/)\.env[^/]*$/;
const ENV_FOLDER = /(^|\/)\.env[^/]*\//;

export const isPrivate = (path: RawPath) => path.startsWith(`${PRIVATE_STATE}/`) || path === PRIVATE_STATE;
const under = (folder: RawPath, paths: RawPath[]) => paths.map((path) => `${folder}/${path}`);

export interface CheckoutListing {
  /** A hash of the index's entries. */
  index: string;
  /** Changes whenever the list of files would. */
  key: string;
  /** The untracked `.env*` files, ignored or not, outside ignored folders. */
  envFiles: RawPath[];
  /** Whatever is tracked, or untracked and not ignored, here and in nested repositories, with the key of that very list. */
  list(): Promise<{ key: string; files: RawPath[] }>;
}

/** `summarize` differs for a nested repository, in which no cache is kept. */
export async function listCheckout(root: string, summarize = summarizeIndex): Promise<CheckoutListing> {
  const git = new Git(root);
  const [{ others, envFiles }, index] = await Promise.all([untracked(git), summarize(git)]).catch(
    (error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      throw precondition(
        `the files of ${root} cannot be listed (${messageOf(error)}); make it a sound git repository`,
      );
    },
  );
  const repositories = others.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1));
  const nested: (CheckoutListing & { path: RawPath })[] = [];
  for (const path of new Set([...index.submodules, ...repositories])) {
    const folder = join(root, textPath(path));
    if (statsOf(folder)?.isDirectory() && existsSync(join(folder, '.git')))
      nested.push({ path, ...(await listCheckout(folder, readIndex)) });
  }
  const keyOf = (indexHash: string, inner: { path: RawPath; key: string }[]) =>
    sha256(JSON.stringify([indexHash, others, inner.map(({ path, key }) => [path, key])]));
  return {
    index: index.hash,
    key: keyOf(index.hash, nested),
    envFiles: envFiles.concat(...nested.map((each) => under(each.path, each.envFiles))),
    async list() {
      const tracked = await readIndex(git);
      const inner = [];
      for (const { path, list } of nested) inner.push({ path, ...(await list()) });
      const files = tracked.paths.concat(others, ...inner.map((each) => under(each.path, each.files)));
      return {
        key: keyOf(tracked.hash, inner),
        files: files.filter((path) => !isPrivate(path) && !path.endsWith('/')),
      };
    },
  };
}

async function untracked(git: Git): Promise<{ others: RawPath[]; envFiles: RawPath[] }> {
  const list = async (...patterns: string[]) =>
    pathsIn(await git.bytes(['ls-files', '-z', '--others', '--exclude-standard', ...patterns])).filter(
      (path) => !isPrivate(path),
    );
  const found = await list('--exclude=!.env*');
  // The pattern also opens an ignored folder of such a name, as a Python environment often has.
  const others = found.some((path) => ENV_FOLDER.test(path)) ? await list() : found;
  return {
    others: others.filter((path) => !ENV_FILE.test(path)),
    envFiles: [...new Set(found.filter((path) => !ENV_FOLDER.test(path)).concat(others))].filter((path) =>
      ENV_FILE.test(path),
    ),
  };
}

export const entriesOf = (root: string, folder: RawPath) =>
  ifReachable(() => readdirSync(onDisk(root, folder), { encoding: 'latin1', withFileTypes: true })) ?? [];

export const envFilesIn = (root: string, folders: readonly string[]): RawPath[] =>
  folders.map(rawPath).flatMap((folder) =>
    entriesOf(root, folder)
      .filter((entry) => entry.name.startsWith('.env') && !entry.isDirectory())
      .map(({ name }) => posix.join(folder, name)),
  );
