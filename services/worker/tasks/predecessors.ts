import type { Predecessor } from '#domain/tasks/prompts';
import type { WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import type { Context } from '#operations/context';
import type { Task } from './task';

const MOST_PREDECESSORS = 10;

/** What the tasks that this one waited for did. */
export function predecessorsOf({ run: { context, item } }: Task): Promise<Predecessor[]> {
  const ids = item.depends_on?.slice(-MOST_PREDECESSORS) ?? [];
  const items = context.ledger.read((ledger) => ids.flatMap((id) => ledger.get(id) ?? []));
  return Promise.all(
    items.map(async (each) => ({
      id: each.id,
      objective: each.objective,
      gaps: each.disposition?.gaps,
      // The task goes on without what cannot be read.
      ...(await detailsOf(context, each).catch(() => ({}))),
    })),
  );
}

async function detailsOf(
  { registry, traces }: Context,
  { project, disposition, root_event_id = '' }: WorkItem,
) {
  const path = registry.list().find(({ name }) => name === project)?.path;
  const commit = disposition?.landed_commit;
  const show = ['show', '--no-show-signature', '--stat=120', '--stat-count=40', '--format=%h %s'];
  const turns = traces
    .find(root_event_id)
    ?.block_executions.filter(({ block_name }) => block_name === 'Execute Task');
  return {
    change: path && commit && (await new Git(path).ask([...show, commit, '--'])),
    account: turns?.flatMap(({ raw_output }) => raw_output || []).join('\n\n'),
  };
}
