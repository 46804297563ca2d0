import { awaitsMerge } from '#domain/deliveries/delivery';
import { gitHubRepositoryOf } from '#domain/deliveries/github';
import type { PullRequest } from '#domain/deliveries/record';
import { precondition } from '#domain/errors';
import { landingOf, landingPlaceOf, type Project, type Trunk } from '#domain/registry/project';
import { parseTaskRequest } from '#domain/tasks/request';
import { gitHubToken } from '#host/github/token';
import type { ItemRun } from '../engine/item-run';

export interface Destination {
  trunk: Trunk;
  pull_request?: PullRequest;
}

/**
 * Where a task's work will go. A follow-up has the delivered branch for its trunk. What would keep a pull
 * request from being opened is refused here, before an agent is paid.
 */
export async function destinationOf(
  { context, item, root }: ItemRun,
  project: Project,
): Promise<Destination> {
  // An older ledger may hold a request that admission would refuse.
  parseTaskRequest(root.payload);
  const trunk = landingPlaceOf(project, item);
  if (item.lands_on !== undefined) return { trunk };
  if (item.follows_up !== undefined) {
    const parent = context.ledger.read((ledger) => ledger.get(item.follows_up ?? ''));
    if (!parent || parent.project !== project.name || !awaitsMerge(parent))
      throw precondition(`${item.follows_up} no longer waits to be merged; queue a new task instead`);
    const { branch, pull_request } = parent.disposition.delivery;
    return { trunk: { ...trunk, branch, push: true, remote_only: true }, pull_request };
  }
  if (landingOf(project) !== 'pull-request') return { trunk };
  const repository = gitHubRepositoryOf(project, context.env);
  await gitHubToken(repository.api, context.env);
  return { trunk, pull_request: { ...repository, base: trunk.branch } };
}
