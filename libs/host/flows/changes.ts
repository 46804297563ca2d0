import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { identityEnvironment } from '../git/commits';
import type { Git } from '../git/git';

/** Every path that differs from `base`: in a commit since, in the index alone, in the files, or as a new file. */
export async function changedSince(git: Git, base = 'HEAD'): Promise<string[]> {
  const [status, committed] = await Promise.all([
    git.list(['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames']),
    base === 'HEAD' ? [] : git.changedPaths(base, 'HEAD'),
  ]);
  return [...new Set([...status.map((entry) => entry.slice(3)), ...committed])].sort();
}

/** Commits these paths as they stand, and no others. Nothing, if they have not changed. */
export async function commitPaths(git: Git, paths: readonly string[], message: string): Promise<string> {
  const env = { ...(await identityEnvironment(git)), GIT_LITERAL_PATHSPECS: '1' };
  const tracked = new Set(await git.list(['ls-files', '-z', '--with-tree=HEAD']));
  const known = paths.filter((path) => tracked.has(path) || existsSync(join(git.folder, path)));
  if (known.length > 0) {
    const input = known.join('\0');
    await git.run(['update-index', '--add', '--remove', '-z', '--stdin'], { input: `${input}\0` });
    const staged = await git.list(['diff-index', '--cached', '-z', '--name-only', 'HEAD']);
    const changed = staged.filter((path) => known.includes(path));
    if (changed.length > 0) {
      const only = ['--pathspec-from-file=-', '--pathspec-file-nul'];
      const options = [
        '--quiet',
        '--no-gpg-sign',
        '--only',
        '--allow-empty',
        '--cleanup=whitespace',
        `--message=${message.replaceAll('\0', '')}`,
      ];
      await git.run(['commit', ...options, ...only], { env, input: changed.join('\0') });
    }
  }
  return git.run(['rev-parse', 'HEAD']);
}
