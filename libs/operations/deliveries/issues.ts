import { isCalledOff, liveIssueOf } from '#domain/deliveries/closed-issue';
import type { IntakeRequest, Issue } from '#domain/deliveries/issues';
import { invalid } from '#domain/errors';
import { type FoundryEvent, stampEvent } from '#domain/events/event';
import { eventIdFor, workItemIdFor } from '#domain/ids';
import type { TaskRequest } from '#domain/tasks/request';
import { issuePrompt } from '#domain/tasks/submission';
import { settleCancelled } from '#domain/work-items/lifecycle';
import { readyToStop } from '#domain/work-items/owner-actions';
import { isSettled, type WorkItem } from '#domain/work-items/work-item';
import { loadIssues } from '#host/github/github';
import { gitHubRepositoryOf } from '#host/github/repository';
import { requestStop, runFolder, stopRequestOf } from '#stores/runs/run-folder';
import type { Context } from '../context';
import { admissionOf } from '../events/emit';
import { rememberSoon } from '../memory/settled-work';
import { showProject } from '../registry/projects';

const repositoryOf = (context: Context, project: string) =>
  gitHubRepositoryOf(showProject(context, project), context.env);

export async function getIssue(context: Context, project: string, number: number): Promise<Issue> {
  if (!(number > 0)) throw invalid('the issue has no number; give one');
  const repository = await repositoryOf(context, project);
  return (await (await loadIssues()).readIssue(repository, number, context.env)).issue;
}

/** Queues a task for each open issue that someone with write access has labelled, and that has never had one. */
export async function takeInIssues(
  context: Context,
  trigger: FoundryEvent,
  request: IntakeRequest,
): Promise<{ queued: number[]; passedOver: string[] }> {
  const [repository, github] = [await repositoryOf(context, trigger.project), await loadIssues()];
  const rootIdOf = ({ url }: Issue) => eventIdFor(`issue ${url}`);
  const open = await github.openIssues(repository, request.label, context.env);
  const unseen = context.ledger.read((ledger) =>
    open.filter((issue) => !ledger.get(workItemIdFor(rootIdOf(issue)))),
  );
  if (unseen.length === 0) return { queued: [], passedOver: [] };
  // A task that the owner queued by hand has an id of its own.
  const byHand = new Set(
    context.ledger.read((ledger) =>
      ledger.sift({ matches: ({ from_issue }) => from_issue === true }).map((item) => item.issue_url),
    ),
  );
  const wanted = unseen.filter(({ url }) => !byHand.has(url));
  const { issues, passedOver } = await github.asLabelled(repository, wanted, request.label, context.env);
  const queued = await context.ledger.update((ledger) =>
    issues.flatMap((issue) => {
      if (ledger.get(workItemIdFor(rootIdOf(issue)))) return [];
      const payload: TaskRequest = {
        workflow: 'task',
        prompt: issuePrompt(issue),
        github_issue: issue,
        agent_provider: request.agent_provider,
        review_provider: request.review_provider,
      };
      const root = stampEvent({ event_type: 'execution_requested', payload }, trigger, Date.now());
      ledger.add(admissionOf(context, { ...root, id: rootIdOf(issue) }));
      return issue.number;
    }),
  );
  return { queued, passedOver };
}

/** Cancels the item if its issue has been closed. One that has begun is stopped, and keeps its work. */
export async function stopIfIssueClosed(context: Context, seen: WorkItem): Promise<void> {
  const number = liveIssueOf(seen);
  const folder = runFolder(context.home, seen.id);
  if (number === undefined || stopRequestOf(folder)) return;
  const repository = await repositoryOf(context, seen.project);
  const { closed_at } = await (await loadIssues()).readIssue(repository, number, context.env);
  if (!isCalledOff(seen, closed_at)) return;
  const reason = `issue #${number} was closed`;
  await context.ledger.update((ledger) => {
    const item = ledger.get(seen.id);
    if (!item || liveIssueOf(item) === undefined) return;
    if (isSettled(item) || !item.attempt) return ledger.apply(settleCancelled(item, reason, Date.now()));
    requestStop(folder, { reason, cancel: true });
    ledger.apply({ item: readyToStop(item), events: [] });
  });
  await rememberSoon(context, [seen]);
}
