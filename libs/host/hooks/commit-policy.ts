import { existsSync, readdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, isAbsolute, join, normalize, resolve } from 'node:path';
import { leavesFolder } from '#domain/gates/definitions';
import { COMMITLINT_FILE } from '#domain/gates/hook-footprint';
import { tryParseJson, valueAt } from '#domain/json';
import { CLIENT_HOOKS, COMMIT_HOOKS, type CommitPolicy, type PinnedHooks } from '#domain/tasks/commit-policy';
import { followsConvention } from '#domain/tasks/commit-subject';
import { truncate } from '#domain/text';
import { type GitConfig, isOn, parseGitConfig } from '#domain/worktrees/git-config';
import { readIfPresent } from '#stores/files/atomic';
import { sharedGitFolder } from '../git/git-folders';
import type { Worktree } from '../git/worktree';
import { within } from '../processes/fence';
import { isExecutable } from '../programs';
import { copyHooks, privateGitFolder } from '../worktrees/private-config';

/** The hooks as they were before the agent started. */
export const pinnedHooksFolder = (worktree: Worktree) => worktree.ownFile('foundry-hooks');

/** The text of each pinned hook, committed or not. */
export const pinnedHookBodies = (worktree: Worktree): string[] =>
  CLIENT_HOOKS.flatMap(
    (name) => readIfPresent(join(pinnedHooksFolder(worktree), name))?.toString() ?? [],
  ).filter(
    // A compiled hook is no script to read.
    (text) => !text.includes('\0'),
  );

/** Reads how commits are made here, once setup has had its chance to install hooks. `source` is the owner's checkout. */
export async function pinCommitPolicy(
  worktree: Worktree,
  source: string,
  trunkCommit: string,
): Promise<CommitPolicy> {
  const fromSetup = `include.path=${join(privateGitFolder(worktree), 'config')}`;
  const [entries, subjects] = await Promise.all([
    worktree.git.list(['-c', fromSetup, 'config', '--list', '-z'], { hooks: true }),
    worktree.git.list([
      'log',
      '-z',
      '--no-merges',
      '--no-show-signature',
      '--max-count=20',
      '--format=%s',
      trunkCommit,
      '--',
    ]),
  ]);
  const config = parseGitConfig(entries);
  const template = config.get('commit.template');
  const guidance =
    template &&
    readIfPresent(resolve(source, expandHome(template)))
      ?.toString()
      .trim();
  return {
    hooks: await pinHooks(worktree, source, config.get('core.hookspath')),
    conventional: usesCommitlint(worktree.path) || followsConvention(subjects),
    guidance: guidance ? truncate(guidance, 2000) : undefined,
    signing: signingOf(config),
  };
}

const expandHome = (path: string) => path.replace(/^~(?=\/|$)/, homedir());

function usesCommitlint(folder: string): boolean {
  const manifest = tryParseJson(readIfPresent(join(folder, 'package.json'))?.toString().trim() ?? '');
  return (
    valueAt(manifest, 'commitlint') !== undefined ||
    readdirSync(folder).some((name) => COMMITLINT_FILE.test(name))
  );
}

function signingOf(config: GitConfig): CommitPolicy['signing'] {
  if (!isOn(config.get('commit.gpgsign'))) return undefined;
  const program = config.get('gpg.openpgp.program') ?? config.get('gpg.program') ?? 'gpg';
  const isGnuPg = (config.get('gpg.format') ?? 'openpgp') === 'openpgp' && /^gpg2?$/.test(basename(program));
  return { gpg: isGnuPg ? expandHome(program) : undefined };
}

async function pinHooks(
  worktree: Worktree,
  source: string,
  hooksPath: string | undefined,
): Promise<PinnedHooks | undefined> {
  const given = hooksPath ? normalize(expandHome(hooksPath)).replace(/(?<=.)\/$/, '') : undefined;
  const inWorktree = given !== undefined && !leavesFolder(given) && given.split('/')[0] !== '.git';
  const folder = inWorktree
    ? given
    : given
      ? resolve(source, given)
      : join(sharedGitFolder(worktree.path) ?? '', 'hooks');
  const here = resolve(worktree.path, folder);
  // A generated folder, such as husky's, is in no commit. If setup did not make it, the owner's serves.
  if (inWorktree && !existsSync(here) && existsSync(join(source, folder))) {
    await within(worktree.fence, () => copyHooks(join(source, folder), here));
    await worktree.noteLeftovers();
  }
  const installed = join(privateGitFolder(worktree), 'hooks');
  const current = given === undefined && existsSync(installed) ? installed : here;
  const names = COMMIT_HOOKS.filter((name) => isExecutable(join(current, name)));
  if (!CLIENT_HOOKS.some((name) => isExecutable(join(current, name))))
    return isAbsolute(folder) ? undefined : { folder, names };
  await within(worktree.fence, () => {
    rmSync(pinnedHooksFolder(worktree), { recursive: true, force: true });
    copyHooks(current, pinnedHooksFolder(worktree));
  });
  return { folder, names };
}
