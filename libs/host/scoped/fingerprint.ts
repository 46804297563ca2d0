import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Gate } from '#domain/gates/gate';
import { programsOf } from '#domain/gates/programs';
import { sha256 } from '#domain/ids';
import { MAX_INPUT_BYTES } from '#domain/limits';
import type { Environment } from '#domain/processes/environment';
import { hashOf } from '#domain/scoped/artifacts';
import type { Fingerprint } from '#domain/scoped/run';
import { PRIVATE_STATE } from '#stores/scoped/private-state';
import { Git } from '../git/git';
import { withWorkingTree } from '../git/working-tree';
import { findOnPath, isExecutable } from '../programs';
import { asBytePath, hashOfFiles } from './file-hashes';

/** Files of settings count even where git ignores them. A folder named .env is a Python environment. */
const LISTING = [
  'ls-files',
  '-z',
  '--cached',
  '--others',
  '--exclude-standard',
  '-x',
  '!.env*',
  '-x',
  '.env/',
  '-x',
  `/${PRIVATE_STATE}/`,
];

const pathsIn = (listing: Buffer) => listing.toString('latin1').split('\0').slice(0, -1);

/** What git says of a checkout. It is asked for first, so that git works while the caller reads its own files. */
export async function surveyCheckout(root: string) {
  const git = new Git(root);
  const [listing, index, head] = await Promise.all([
    git.bytes(LISTING),
    git.bytes(['ls-files', '-z', '--stage']),
    git.ask(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD']),
  ]);
  const [commit = '', branch = (await git.ask(['symbolic-ref', 'HEAD'])) ?? ''] = head?.split('\n') ?? [];
  return { root, paths: pathsIn(listing), index: sha256(index), commit, branch };
}

interface Subject {
  env: Environment;
  gates: readonly Gate[];
  /** The specification and the contract. */
  documents: readonly string[];
}

/** A hash for each thing that the checks could depend on. */
export async function fingerprintOf(
  survey: Awaited<ReturnType<typeof surveyCheckout>>,
  { env, gates, documents }: Subject,
): Promise<Fingerprint> {
  const { root } = survey;
  const reports = new Set(gates.flatMap(({ test_report }) => (test_report ? asBytePath(test_report) : [])));
  const listed = survey.paths.concat(documents.map(asBytePath), await ignoredInputs(root, gates));
  const paths = reports.size > 0 ? listed.filter((path) => !reports.has(path)) : listed;
  const variables = gates
    .flatMap(({ environment = [] }) => environment)
    .map((name) => [name, env[name] ?? null]);
  return {
    files: await hashOfFiles(root, paths, (folder) => hashOfSubmodule(root, folder)),
    'declared inputs': hashOf(
      gates.flatMap(({ inputs = [] }) => inputs).map((path) => existsSync(join(root, path))),
    ),
    'declared variables': hashOf(variables),
    "the checks' programs": hashOf(
      gates.flatMap((gate) =>
        programsOf(gate.command).map((program) => identityOfProgram(root, gate, program, env)),
      ),
    ),
    'git HEAD': survey.commit,
    'the git branch': survey.branch,
    'the git index': survey.index,
  };
}

async function ignoredInputs(root: string, gates: readonly Gate[]): Promise<string[]> {
  const inputs = gates.flatMap((gate) => gate.inputs ?? []).filter((path) => path !== '.');
  if (inputs.length === 0) return [];
  // Running Python writes its caches among the sources.
  const pathspecs = [
    ...inputs.map((path) => `:(literal)${path}`),
    ':(exclude,glob)**/__pycache__/**',
    `:(exclude)${PRIVATE_STATE}`,
  ];
  return pathsIn(
    await new Git(root).bytes([
      'ls-files',
      '-z',
      '--others',
      '--ignored',
      '--exclude-standard',
      '--',
      ...pathspecs,
    ]),
  );
}

/** Its commit, and whatever differs from that. */
async function hashOfSubmodule(root: string, folder: string): Promise<string> {
  const path = join(root, folder);
  if (!existsSync(join(path, '.git'))) return 'a folder';
  return withWorkingTree(path, async (tree, git) => `${await git.commitOf('HEAD')} ${tree}`);
}

function identityOfProgram(root: string, { cwd }: Gate, program: string, env: Environment): unknown {
  const path = program.includes('/') ? resolve(root, cwd, program) : findOnPath(program, env.PATH);
  // The word after a `>` reads like a program too, and names a file that the check writes.
  if (path === undefined || !isExecutable(path)) return null;
  const stats = statSync(path);
  const content =
    stats.size > MAX_INPUT_BYTES ? [stats.size, stats.mtimeMs, stats.ctimeMs] : sha256(readFileSync(path));
  return [realpathSync(path), stats.mode, content];
}
