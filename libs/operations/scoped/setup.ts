import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decodeText } from '#domain/documents/decode';
import { precondition } from '#domain/errors';
import { HONE_GATES_FILE, PROJECT_FILE } from '#domain/gates/definitions';
import { commandText, type GateDefinition } from '#domain/gates/gate';
import { sha256 } from '#domain/ids';
import { MANIFESTS, proposeChecks } from '#domain/registry/detection';
import { hashOf } from '#domain/scoped/artifacts';
import { withChecks, withInputs } from '#domain/scoped/install/setup';
import { gatesInFolder } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { createReadable } from '#stores/connect/project-files';
import { readIfPresent, replaceFile } from '#stores/files/atomic';
import { cannotSave, persisting } from '#stores/files/json-store';
import { inStyleOf } from '#stores/scoped/contract-file';
import { readIfThere } from '#stores/scoped/install/workspace-files';
import { RunStore } from '#stores/scoped/run-store';
import { requireWorkspace, withGuard } from '#stores/scoped/workspace';

/** The same detection as `registry add`, on the files as they stand. It runs and changes nothing. */
export async function previewSetup(root: string) {
  requireWorkspace(root);
  const paths = await new Git(root).list(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const names = [...new Set(paths.map((path) => path.split('/')[0] ?? ''))].filter((name) =>
    lstatSync(join(root, name), { throwIfNoEntry: false }),
  );
  const packages = paths.filter((path) => path.endsWith('/package.json') && !path.includes('node_modules/'));
  const manifests = Object.fromEntries(
    [...MANIFESTS, ...packages].flatMap((path) => {
      const bytes = readIfPresent(join(root, path));
      return bytes ? [[path, decodeText(path, bytes)]] : [];
    }),
  );
  const { gates: existing, source } = gatesInFolder(root);
  const isNew = (check: GateDefinition) =>
    !existing.some(
      ({ name, command }) => name === check.name || commandText(command) === commandText(check.command),
    );
  const unlinked = names.filter((name) => !lstatSync(join(root, name)).isSymbolicLink());
  // Checks in the project file would take the place of the other file's.
  const checks =
    source === HONE_GATES_FILE
      ? []
      : withInputs(proposeChecks({ names, manifests }).checks.filter(isNew), unlinked);
  const active = new RunStore(root).active();
  const file = readIfThere(root, PROJECT_FILE);
  return {
    project: root,
    revision: hashOf([root, file && sha256(file), manifests, checks]),
    existing,
    checks,
    blockers: [
      ...(active
        ? [`${active.id} is under way, and its approval covers the checks; complete or abandon it first`]
        : []),
      ...(checks.length + existing.length === 0
        ? ['no test or build script was found; add a real one to the project first']
        : []),
    ],
  };
}

/** `underGuard` may throw to refuse. */
export async function applySetup(root: string, revision: string, underGuard?: () => Promise<void>) {
  requireWorkspace(root);
  const path = join(root, PROJECT_FILE);
  return persisting(cannotSave(path), () =>
    withGuard(root, async () => {
      await underGuard?.();
      const setup = await previewSetup(root);
      const [blocker] = setup.blockers;
      if (blocker) throw precondition(blocker);
      if (revision.trim() !== setup.revision)
        throw precondition('that setup revision is stale, so nothing changed; preview the setup again');
      const bytes = readIfThere(root, PROJECT_FILE);
      if (setup.checks.length === 0) return setup;
      if (bytes)
        replaceFile(path, inStyleOf(bytes, withChecks(decodeText(PROJECT_FILE, bytes), setup.checks)));
      else
        createReadable(path, `${JSON.stringify({ name: basename(root), checks: setup.checks }, null, 2)}\n`);
      return setup;
    }),
  );
}
