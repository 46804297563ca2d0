import { messageOf, precondition } from '#domain/errors';
import { whyCalledOff } from '#domain/scoped/dispatch';
import { assessScope } from '#domain/scoped/scope';
import type { ScopedTask } from '#domain/scoped/scoped-task';
import { checkoutAt } from '#host/git/working-tree';
import { RunStore } from '#stores/scoped/run-store';
import { requireWorkspace } from '#stores/scoped/workspace';
import { readScopeFacts } from './scope-facts';

/** Refuses a dispatched task whose scope is no longer the approved one. A scope that cannot be read counts as changed. */
export async function assertStillWanted(task: ScopedTask, projectPath: string): Promise<void> {
  const why = await calledOff(task, projectPath).catch(
    (error: unknown) => `the scope of ${task.run} cannot be read: ${messageOf(error)}`,
  );
  if (why !== undefined) throw precondition(why);
}

async function calledOff(task: ScopedTask, projectPath: string): Promise<string | undefined> {
  requireWorkspace(task.root);
  const [own, registered] = await Promise.all([task.root, projectPath].map(checkoutAt));
  if (own?.main !== registered?.main)
    return `${task.root} is no checkout of ${projectPath}; dispatch it from one that is`;
  const runs = new RunStore(task.root);
  const run = runs.active();
  return whyCalledOff(task, run, run && assessScope(readScopeFacts(runs, run)));
}
