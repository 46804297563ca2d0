import type { Checkout } from './checkout';

/**
 * `commit`, with the supplied files taken out of it and of its ancestors. Authors, dates and messages stay, so
 * the same commit always gives the same result, and one that never held such a file stays as it is.
 */
export async function withoutSupplies(checkout: Checkout, commit: string): Promise<string> {
  const git = checkout.history;
  const { pathspecs } = checkout.supplies();
  if (pathspecs.length === 0) return commit;
  const range = [commit, `^${checkout.record.base}`, '--'];
  if ((await git.run(['rev-list', '--full-history', '--max-count=1', ...range, ...pathspecs])) === '')
    return commit;

  const rewritten = new Map<string, string>();
  const history = await git.run(['rev-list', '--reverse', '--topo-order', '--parents', ...range]);
  const unstage = ['rm', '--cached', '-r', '--force', '--quiet', '--ignore-unmatch', '--', ...pathspecs];
  await checkout.withScratchIndex(async (env) => {
    for (const [each = '', ...parents] of history.split('\n').map((line) => line.split(' '))) {
      await git.run(['read-tree', each], { env });
      await git.run(unstage, { env });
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
