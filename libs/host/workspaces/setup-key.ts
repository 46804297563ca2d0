import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '#domain/ids';
import {
  describeUnmatched,
  inputPatterns,
  mayMatchInside,
  toolchainOf,
} from '#domain/workspaces/setup-inputs';
import { capture } from '../processes/capture';
import { findOnPath } from '../programs';
import type { Checkout } from './checkout';
import { fingerprint } from './leftovers';
import type { Setup } from './workspace';

const VERSION_TIMEOUT_MS = 30_000;

const pathspecsOf = (patterns: readonly string[]) =>
  patterns.flatMap((pattern) => [`:(literal)${pattern}`, `:(glob)${pattern}`]);

/** git does not look into a submodule, so its commit stands for any input that may lie in it. */
const submodulesWith = (checkout: Checkout, patterns: readonly string[]) =>
  checkout
    .submodules()
    .map(({ path }) => path)
    .filter((path) => patterns.some((pattern) => mayMatchInside(pattern, path)));

/** A hash of all that decides what setup makes in this checkout. */
export async function setupKey(checkout: Checkout, setup: Setup): Promise<string> {
  const { commands, inputs = [], copy, env } = setup;
  const { files } = checkout.parts;
  const { programs, queries } = toolchainOf(commands);
  const patterns = inputPatterns(inputs, commands);
  const [tracked, versions] = await Promise.all([
    checkout.git.run([
      'ls-files',
      '--stage',
      '--',
      ...pathspecsOf([...patterns, ...submodulesWith(checkout, patterns)]),
    ]),
    Promise.all(queries.map((query) => versionOf(query, setup))),
  ]);
  const installed = programs.flatMap((program) => {
    const path = findOnPath(program, env.PATH);
    const stats = path && statSync(path);
    return path && stats ? [[program, realpathSync(path), stats.size, stats.mtimeMs]] : [];
  });
  const supplied = copy.map((path) => contentOf(join(files, path)));
  // In a sandbox, what it makes refers to other caches.
  const machine = [process.platform, process.arch, ...(checkout.parts.sandbox ? ['sandbox'] : [])];
  return sha256(JSON.stringify([files, commands, env.CI, tracked, supplied, installed, versions, machine]));
}

async function versionOf(query: readonly string[], { env }: Setup): Promise<string | undefined> {
  if (findOnPath(query[0] ?? '', env.PATH) === undefined) return undefined;
  // Outside the workspace, so that nothing of the repository's runs. Its own choice of version is among the inputs.
  const { stdout, stderr } = await capture(query, { cwd: '/', env, timeoutMs: VERSION_TIMEOUT_MS });
  return stdout.toString() || stderr;
}

/** Changes with the content of a file, or of any file in a folder. */
export function contentOf(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return fingerprint(path, 1);
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).sort();
  return sha256(JSON.stringify(names.map((name) => [name, fingerprint(join(path, name), 1)])));
}

export async function warningAboutInputs(
  checkout: Checkout,
  inputs: readonly string[],
): Promise<string | undefined> {
  const { git } = checkout;
  const unmatched = [];
  for (const input of inputs)
    if (
      (await git.run(['ls-files', '--', ...pathspecsOf([input, ...submodulesWith(checkout, [input])])])) ===
      ''
    )
      unmatched.push(input);
  return unmatched.length === 0
    ? undefined
    : describeUnmatched(unmatched, await git.list(['ls-files', '-z']));
}
