import { posix } from 'node:path';
import { sha256 } from '../ids';

const FIRST_HIDDEN = /\/\.[^/].*$/s;

/**
 * Where a home keeps its workspaces. Web servers, bundlers and test runners refuse or skip files whose path has a
 * hidden folder in it, so a hidden home such as ~/.foundry keeps them in a visible folder that is its own.
 */
export function workspacesFolder(home: { root: string; realRoot: string }, userHome: string): string {
  if (!FIRST_HIDDEN.test(home.realRoot)) return posix.join(home.root, 'worktrees');
  const visible = userHome.replace(FIRST_HIDDEN, '');
  return posix.join(visible || '/var/tmp', 'foundry-workspaces', sha256(home.root).slice(0, 8));
}
