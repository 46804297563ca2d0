import { parseDocument } from '#domain/documents/json-document';
import { precondition } from '#domain/errors';
import type { Rulings } from '#domain/flows/request';
import { RULINGS_SCHEMA } from '#domain/flows/request';
import { checkSize } from '#domain/limits';
import type { SpendLimits } from '#domain/spend/budget';
import { checkSpendLimits, limitsFrom, overspent } from '#domain/spend/budget';
import { checkNotBefore } from '#domain/tasks/request';
import type { ResumeRequest } from '#domain/work-items/successors';
import { inheritedReviewer, resume } from '#domain/work-items/successors';
import type { WorkItem } from '#domain/work-items/work-item';
import { checkProviderNames, projectProviderName } from '../agents/providers';
import type { Context } from '../context';
import { taskBudget } from '../spend/budgets';
import type { OwnerRequest } from './owner-actions';
import { checkRequest } from './owner-actions';
import { itemFor, queueSuccessor } from './parent';
import { findLatestWork } from './preserved-work';

export async function resumeWorkItem(
  context: Context,
  request: OwnerRequest &
    Pick<
      ResumeRequest,
      'note' | 'agent_provider' | 'review_provider' | 'depends_on' | 'not_before' | keyof SpendLimits
    > & {
      flow_rulings_json?: string;
    },
): Promise<WorkItem> {
  checkRequest(request);
  const { flow_rulings_json: given } = request;
  const rulings = given
    ? parseDocument<Rulings>('flow_rulings_json', Buffer.from(given), RULINGS_SCHEMA)
    : undefined;
  checkSize('the note', Buffer.byteLength(request.note));
  checkNotBefore(request.not_before);
  checkSpendLimits(request);
  const { item, project } = itemFor(context, 'resume', request);
  const review_provider = request.review_provider || inheritedReviewer(item) || project.reviewer;
  checkProviderNames(context, [request.agent_provider, review_provider]);
  const budget = taskBudget(context, { ...item, ...limitsFrom([request, item]) });
  const spent = overspent(budget?.limits, budget?.spend);
  if (spent) throw precondition(`for ${item.id}, ${spent}; allow more in all with --max-usd or --max-tokens`);
  const work = await findLatestWork(context, project, item);
  const resumption = {
    ...request,
    origin: request.operator_origin,
    ref: work?.ref,
    rulings,
    review_provider,
  };
  const provider = () => projectProviderName(context, project);
  return queueSuccessor(context, request, (parent) => resume(parent, resumption, provider, Date.now()));
}
