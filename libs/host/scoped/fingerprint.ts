import { posix } from 'node:path';
import type { Gate } from '#domain/gates/gate';
import { sha256 } from '#domain/ids';
import type { Environment } from '#domain/processes/environment';
import type { Fingerprint } from '#domain/scoped/run';
import { Git } from '../git/git';
import { DeclaredInputs } from './fingerprint/declared-inputs';
import { executablesOf } from './fingerprint/executables';
import { followedState, rawPath } from './fingerprint/file-state';
import { envFilesIn, listCheckout } from './fingerprint/listing';
import { TreeCache } from './fingerprint/tree-cache';

interface Subject {
  env: Environment;
  gates: readonly Gate[];
  /** The specification and the contract. */
  documents: readonly string[];
}

const hashOf = (value: unknown) => sha256(JSON.stringify(value));
const sorted = (texts: readonly string[]) => [...new Set(texts)].sort();

/** What git says of a checkout, for one fingerprint. It is asked for first, so that git works while the caller reads its own files. */
export async function surveyCheckout(root: string) {
  const git = new Git(root);
  const cache = new TreeCache(root);
  const [checkout, head] = await Promise.all([
    listCheckout(root),
    git.ask(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD']),
  ]);
  const [commit = '', branch = (await git.ask(['symbolic-ref', 'HEAD'])) ?? ''] = head?.split('\n') ?? [];
  return { root, cache, checkout, commit, branch };
}

/** A hash of each thing that the result of checks rests on. The keys fit "X changed since the checks began". */
export async function fingerprintOf(
  { root, cache, checkout, commit, branch }: Awaited<ReturnType<typeof surveyCheckout>>,
  { env, gates, documents }: Subject,
): Promise<Fingerprint> {
  const reports = new Set(gates.flatMap(({ test_report }) => (test_report ? rawPath(test_report) : [])));
  const inputs = new DeclaredInputs(root, sorted(gates.flatMap((gate) => gate.inputs ?? [])));
  const wanted = (path: string) => !reports.has(path);
  const keyOf = (...keys: string[]) => hashOf([keys, [...reports]]);
  const digests = await cache.digests(keyOf(checkout.key, inputs.key()), async () => {
    const [own, declared] = [await checkout.list(), inputs.walk()];
    return {
      key: keyOf(own.key, declared.key),
      files: own.files.filter(wanted),
      inputs: declared.files.filter(wanted),
    };
  });
  const statesOf = (paths: string[]) => sorted(paths).map((path) => [path, followedState(root, path)]);
  const folders = sorted(['.', ...gates.map(({ cwd }) => posix.normalize(cwd))]);
  const variables = sorted(gates.flatMap(({ environment = [] }) => environment));
  return {
    files: digests.files,
    '.env files': hashOf(statesOf([...checkout.envFiles, ...envFilesIn(root, folders)].filter(wanted))),
    documents: hashOf(statesOf(documents.map(rawPath))),
    'declared inputs': hashOf([inputs.kinds, digests.inputs]),
    'declared variables': hashOf(variables.map((name) => [name, env[name] ?? null])),
    "the checks' programs": hashOf(executablesOf(root, env, gates)),
    'git HEAD': commit,
    'the git branch': branch,
    'the git index': checkout.index,
  };
}
