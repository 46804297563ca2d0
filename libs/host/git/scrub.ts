import type { Worktree } from './worktree';

/**
 * `commit`, with the supplied files taken out of it and of its ancestors. Authors, dates and messages stay, so
 * the same commit always gives the same result, and one that never held such a file stays as it is.
 */
export async function withoutSupplies(worktree: Worktree, commit: string): Promise<string> {
  const { git } = worktree;
  const { pathspecs, since } = worktree.supplies();
  if (pathspecs.length === 0) return commit;
  const range = [commit, `^${since}`, '--'];
  if ((await git.run(['rev-list', '--full-history', '--max-count=1', ...range, ...pathspecs])) === '')
    return commit;

  const rewritten = new Map<string, string>();
  const history = await git.run(['rev-list', '--reverse', '--topo-order', '--parents', ...range]);
  await worktree.withScratchIndex(async (env) => {
    for (const [each = '', ...parents] of history.split('\n').map((line) => line.split(' '))) {
      await git.run(['read-tree', each], { env });
      await worktree.unstageSupplies(env);
      const links = [
        `tree ${await git.run(['write-tree'], { env })}\n`,
        ...new Set(parents.map((parent) => `parent ${rewritten.get(parent) ?? parent}\n`)),
      ];
      const original = await git.run(['cat-file', 'commit', each]);
      const input = `${original.replace(/^tree \w+\n(?:parent \w+\n)*/, links.join(''))}\n`;
      const untouched = input === `${original}\n`;
      rewritten.set(
        each,
        untouched ? each : await git.run(['hash-object', '-t', 'commit', '-w', '--stdin'], { input }),
      );
    }
  });
  return rewritten.get(commit) ?? commit;
}
