import { readIfPresent } from '#stores/files/atomic';
import type { Worktree } from './worktree';

/** A line of `git reflog` for a commit that was made, not just visited. */
const CREATING =
  /^(\w+) (?:commit|revert|am|cherry-pick(?!: fast-forward)|.*\((?:pick|reword|squash|fixup|continue)\):|.*: Merge made)/gm;

/** Commits and stashes that were made here and that `commit` does not include. */
export async function strayCommits(worktree: Worktree, commit: string): Promise<string[]> {
  const made = await commitsAndStashes(worktree);
  if (made.length === 0) return [];
  const beyond = (await worktree.git.run(['rev-list', ...made, `^${commit}`, '--'])).split('\n');
  return made.filter((each) => beyond.includes(each));
}

export async function commitsAndStashes(worktree: Worktree): Promise<string[]> {
  const stashes = (await worktree.git.ask(['reflog', 'show', '--format=%H %gs', 'refs/stash', '--'])) ?? '';
  const ownStashes = stashes
    .split('\n')
    .filter((line) => (worktree.traits.isSubmodule ? line !== '' : line.includes(`n ${worktree.branch}: `)));
  return [
    ...(await commitsMadeHere(worktree)),
    ...ownStashes.map((line) => line.slice(0, line.indexOf(' '))),
  ];
}

/** The commits that were made in this worktree, wherever they are now. */
export async function commitsMadeHere(worktree: Worktree): Promise<string[]> {
  // Most agents commit nothing, which the file shows without a git command.
  const logged = readIfPresent(worktree.ownFile('logs/HEAD'))?.toString();
  if (logged?.replace(/^.*?\t/gm, '0 ').search(CREATING) === -1) return [];
  const reflog = (await worktree.git.ask(['reflog', 'show', '--format=%H %gs', 'HEAD', '--'])) ?? '';
  return [...new Set([...reflog.matchAll(CREATING)].flatMap(([, commit]) => commit ?? []))];
}
