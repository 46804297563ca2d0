import { precondition } from '#domain/errors';
import {
  attestationOf,
  BRANCH_FILES,
  CYCLE_DONE,
  type FlowAttestation,
  readDoneCycle,
} from '#domain/flows/attestation';
import { readConfig } from '#domain/flows/config/config';
import { WORK_FILES } from '#domain/flows/workfile';
import { DATA_DIR } from '#domain/graph/rows';
import { sha256 } from '#domain/ids';
import { listSome } from '#domain/text';
import { commitTree } from '../git/commits';
import type { Git } from '../git/git';

const WITHOUT_BRANCH_FILES = BRANCH_FILES.map((file) => `:(top,exclude,literal)${file}`);

/** Of the raw diff, which names each blob and mode, and which no setting of git's changes. */
export const diffHash = async (git: Git, from: string, to: string) =>
  sha256(
    await git.bytes([
      'diff-tree',
      '-r',
      '-z',
      '--raw',
      '--no-abbrev',
      '--no-renames',
      from,
      to,
      '--',
      ...WITHOUT_BRANCH_FILES,
    ]),
  );

export async function hashesAt(
  git: Git,
  commit: string,
  paths: readonly string[],
): Promise<Map<string, string>> {
  return new Map(
    Object.entries(await git.readFiles(commit, paths)).map(([path, bytes]) => [path, sha256(bytes)]),
  );
}

export async function configAt(git: Git, commit: string) {
  const paths = await git.list(['ls-tree', '-r', '-z', '--name-only', commit, '--', 'foundry/']);
  return readConfig(
    await git.readFiles(
      commit,
      paths.filter((path) => path.endsWith('.md')),
    ),
  );
}

export async function doneCycles(git: Git, base: string, tip: string) {
  const done = `--grep=^${CYCLE_DONE}: `;
  const commits = await git.lines(['rev-list', '--reverse', '--first-parent', done, `${base}..${tip}`]);
  const cycles = [];
  for (const commit of commits)
    cycles.push(readDoneCycle({ commit, files: await git.readTexts(commit, WORK_FILES) }));
  return cycles;
}

/** Works the attestation out from a branch's history alone, so that anyone who has the branch can do so again. */
export async function attestBranch(
  git: Git,
  base: string,
  tip: string,
  archive: FlowAttestation['work_branch_archive'],
): Promise<FlowAttestation> {
  const cycles = await doneCycles(git, base, tip);
  if (cycles.length === 0)
    throw precondition('no cycle is done on this branch; take one to its end with foundry_orchestrate');
  const appraised = new Map<string, string | undefined>();
  for (const { commit, work } of cycles) {
    const paths = work.artefacts.map(({ file }) => file);
    const hashes = await hashesAt(git, commit, paths);
    for (const path of paths) appraised.set(path, hashes.get(path));
  }
  const now = await hashesAt(git, tip, [...appraised.keys()]);
  const edited = [...now].filter(([path, hash]) => appraised.get(path) !== hash).map(([path]) => path);
  if (edited.length > 0)
    throw precondition(
      `${listSome(edited)} has changed since its cycle was done; undo that, or run the cycle again`,
    );
  const changed = await git.changedPaths(base, tip, '--', ...WITHOUT_BRANCH_FILES);
  const staged = new Set(
    cycles.flatMap(({ history }) => history.flatMap(({ changed_files = [] }) => changed_files)),
  );
  return attestationOf({
    cycles,
    config: (await configAt(git, tip)).config,
    configCommit: await git.run(['rev-list', '-1', tip, '--', 'foundry/']),
    outputs: [...now].map(([path, hash]) => ({ path, status: 'done', sha256: hash })),
    otherChanges: changed.filter((path) => !staged.has(path) && !path.startsWith(`${DATA_DIR}/`)),
    diffSha256: await diffHash(git, base, tip),
    archive,
  });
}

/** A commit on `tip` without the work files, and the attestation that names it as the archive of `branch`. No ref moves. */
export async function sealBranch(git: Git, branch: string, base: string, tip: string) {
  const entries = await git.list(['ls-tree', '-z', tip]);
  const kept = entries.filter((entry) => !BRANCH_FILES.includes(entry.slice(entry.indexOf('\t') + 1)));
  const tree = await git.run(['mktree', '-z'], { input: kept.map((entry) => `${entry}\0`).join('') });
  const commit =
    kept.length === entries.length ? tip : await commitTree(git, tree, [tip], 'Clear the work files');
  const archive = { name: `archive/${branch}-${commit.slice(0, 7)}`, tip_sha: commit };
  return { archive, attestation: await attestBranch(git, base, commit, archive) };
}
