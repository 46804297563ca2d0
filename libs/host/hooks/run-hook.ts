import { readdirSync, readFileSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { GateResult } from '#domain/gates/gate';
import { allowedEnvironment } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { type CommitHook, MESSAGE_HOOKS, type PinnedHooks } from '#domain/tasks/commit-policy';
import { readIfPresent, replaceFile } from '#stores/files/atomic';
import { agentGitEnvironment } from '../agents/agent-environment';
import { tailOf } from '../gates/setup';
import type { Worktree } from '../git/worktree';
import { within } from '../processes/fence';
import { runRepeatable, type Supervision } from '../processes/supervision';
import { isExecutable } from '../programs';
import { copyHooks } from '../worktrees/private-config';
import { pinnedHooksFolder } from './commit-policy';

export interface HookSite {
  worktree: Worktree;
  hooks: PinnedHooks;
  deadlineMs: number;
}

/**
 * Runs one hook as `git commit` would. That command itself would also run post-commit, which announces a commit
 * that may never land. `prepare` comes before each try.
 */
export async function runHook(
  supervision: Supervision,
  name: string,
  site: HookSite,
  [hook, ...args]: [CommitHook, ...string[]],
  prepare: () => Promise<void>,
): Promise<GateResult> {
  const { worktree, deadlineMs } = site;
  const program = await supervision.step(`${name}-ready`, async () => {
    await prepare();
    return programOf(site, hook);
  });
  const launch = {
    argv: [program, ...args],
    cwd: worktree.path,
    env: {
      ...allowedEnvironment(supervision.env),
      ...(await agentGitEnvironment(worktree.git)),
      GIT_EDITOR: ':',
      // As git sets them in a worktree. Without them, a hook that changes folder could reach the owner's index.
      GIT_DIR: worktree.ownFile('.'),
      GIT_INDEX_FILE: worktree.ownFile('index'),
    },
    deadline_ms: deadlineMs,
  };
  const { exit, files } = await runRepeatable(supervision, name, launch, prepare);
  supervision.checkpoint();
  const ending = exit.exit_code === undefined ? `The hook ${describeExit(exit, launch)}.` : '';
  return {
    name: `${hook} hook`,
    command: join(site.hooks.folder, hook),
    passed: succeeded(exit),
    required: true,
    output: [tailOf(supervision, files), ending].filter(Boolean).join('\n'),
    exit_code: exit.exit_code ?? -1,
    duration_ms: exit.duration_ms,
  };
}

/** A hook may find its helpers by its own path, so it runs in its place wherever that can be trusted. */
async function programOf({ worktree, hooks: { folder } }: HookSite, hook: CommitHook): Promise<string> {
  const [pinned, place] = [pinnedHooksFolder(worktree), resolve(worktree.path, folder)];
  const intact = (name: string) =>
    isExecutable(join(place, name)) === isExecutable(join(pinned, name)) &&
    readIfPresent(join(place, name))?.equals(readFileSync(join(pinned, name)));
  if (isAbsolute(folder)) return join(intact(hook) ? place : pinned, hook);
  const altered = readdirSync(pinned).filter((name) => !intact(name));
  if (altered.length > 0) {
    // A tracked file is part of the work, or of a newer trunk, and must stay as it is.
    const tracked = await worktree.git.list(['ls-files', '-z', '--', `:(literal)${folder}`]);
    const untracked = altered.filter((name) => !tracked.includes(join(folder, name)));
    await within(worktree.fence, () => copyHooks(pinned, place, untracked));
  }
  return join(place, hook);
}

/** Passes a commit message through the hooks that may edit or refuse it. */
export async function runMessageHooks(
  supervision: Supervision,
  name: string,
  site: HookSite,
  draft: string,
): Promise<{ message: string; refusal?: GateResult }> {
  // Tools such as `commitlint --edit` look here when they are given no path.
  const file = site.worktree.ownFile('COMMIT_EDITMSG');
  let message = draft;
  for (const hook of MESSAGE_HOOKS.filter((each) => site.hooks.names.includes(each))) {
    const write = () => within(site.worktree.fence, () => replaceFile(file, message));
    const source = hook === 'prepare-commit-msg' ? ['message'] : [];
    const result = await runHook(supervision, `${name}-${hook}`, site, [hook, file, ...source], write);
    if (!result.passed) return { message, refusal: result };
    message = await supervision.step(`${name}-${hook}-message`, async () => readFileSync(file, 'utf8'));
  }
  return { message };
}
