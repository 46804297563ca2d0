import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { COMMITLINT_FILE } from '#domain/gates/hook-footprint';
import { tryParseJson, valueAt } from '#domain/json';
import type { CommitPolicy } from '#domain/tasks/commit-policy';
import { followsConvention } from '#domain/tasks/commit-subject';
import { truncate } from '#domain/text';
import { type GitConfig, isOn, parseGitConfig } from '#domain/workspaces/git-config';
import { readIfPresent } from '#stores/files/atomic';
import type { Git } from '../git/git';

/** How the owner's commits are worded and signed, by their config and by what trunk holds. */
export async function readCommitPolicy(git: Git, trunkCommit: string): Promise<Omit<CommitPolicy, 'hooks'>> {
  const log = ['log', '-z', '--no-merges', '--no-show-signature', '--max-count=20', '--format=%s'];
  const [entries, subjects, linted] = await Promise.all([
    git.list(['config', '--list', '-z']),
    git.list([...log, trunkCommit, '--']),
    usesCommitlint(git, trunkCommit),
  ]);
  const config = parseGitConfig(entries);
  const template = config.get('commit.template');
  const guidance =
    template &&
    readIfPresent(resolve(git.folder, expandHome(template)))
      ?.toString()
      .trim();
  return {
    conventional: linted || followsConvention(subjects),
    guidance: guidance ? truncate(guidance, 2000) : undefined,
    signing: signingOf(config),
  };
}

export const expandHome = (path: string) => path.replace(/^~(?=\/|$)/, homedir());

async function usesCommitlint(git: Git, commit: string): Promise<boolean> {
  const names = await git.list(['ls-tree', '-z', '--name-only', commit]);
  if (names.some((name) => COMMITLINT_FILE.test(name))) return true;
  if (!names.includes('package.json')) return false;
  const { 'package.json': manifest = '' } = await git.readTexts(commit, ['package.json']);
  return valueAt(tryParseJson(manifest.trim()), 'commitlint') !== undefined;
}

function signingOf(config: GitConfig): CommitPolicy['signing'] {
  if (!isOn(config.get('commit.gpgsign'))) return undefined;
  const program = config.get('gpg.openpgp.program') ?? config.get('gpg.program') ?? 'gpg';
  const isGnuPg = (config.get('gpg.format') ?? 'openpgp') === 'openpgp' && /^gpg2?$/.test(basename(program));
  return { gpg: isGnuPg ? expandHome(program) : undefined };
}
