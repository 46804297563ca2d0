import { posix } from 'node:path';
import { tryParseJson, valueAt } from '../json';
import { CLIENT_HOOKS, type PinnedHooks } from '../tasks/commit-policy';
import { changedGateDefinitions, type TreeReader } from './footprint';

export const COMMITLINT_FILE = /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+)$/;
const RUNNER_FILE =
  /^(\.lintstagedrc(\.\w+)?|lint-staged\.config\.\w+|\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.huskyrc(\.\w+)?|\.?simple-git-hooks\.\w+)$/;
const MANIFEST_KEYS = ['lint-staged', 'commitlint', 'husky', 'simple-git-hooks'];

/** Names what the work changes of the hooks, of the scripts that they call, and of their runners' settings. */
export async function changedHookDefinitions(
  { folder, names }: PinnedHooks,
  pinnedBodies: readonly string[],
  changedPaths: readonly string[],
  before: TreeReader,
  after: TreeReader,
): Promise<string[]> {
  // husky generates the folder that git knows, and keeps the project's own scripts one above it.
  const scripts = posix.basename(folder) === '_' ? posix.dirname(folder) : folder;
  const hooks = posix.isAbsolute(folder) ? [] : CLIENT_HOOKS.map((name) => posix.join(scripts, name));
  const committed = (await Promise.all(hooks.map(before))).filter((text) => text !== undefined);
  const bodies = [...new Set([...committed, ...pinnedBodies])];
  // Hooks find their helpers by their own path, which no reading of them reveals, so the whole folder counts.
  const inFolder = changedPaths.filter((path) => hooks.includes(path) || path.startsWith(`${scripts}/`));
  if (names.length === 0 && bodies.length === 0) return inFolder;
  const invocations = [...hooks.map((hook) => ['sh', hook]), ...bodies].map((command) => ({
    command,
    cwd: '.',
  }));
  const changed = [...inFolder, ...(await changedGateDefinitions(invocations, before, after))];
  for (const path of changedPaths) {
    const name = posix.basename(path);
    if (COMMITLINT_FILE.test(name) || RUNNER_FILE.test(name)) changed.push(path);
    if (name !== 'package.json') continue;
    const manifests = [await before(path), await after(path)].map((text) => tryParseJson(text?.trim() ?? ''));
    // A package that is added or removed takes its settings with it.
    if (manifests.includes(undefined) && path !== name) continue;
    for (const key of MANIFEST_KEYS) {
      const [old, current] = manifests.map((manifest) => JSON.stringify(valueAt(manifest, key)));
      if (old !== current) changed.push(`"${key}" in ${path}`);
    }
  }
  return changed;
}
