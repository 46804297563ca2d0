import { parseIntakeRequest } from '#domain/deliveries/issues';
import type { WorkflowEnding } from '#domain/events/catalogue';
import { listSome } from '#domain/text';
import { takeInIssues } from '#operations/deliveries/issues';
import { type Block, failedEnding } from '../engine/block';

const completed = (payload: WorkflowEnding) => [{ event_type: 'issue_intake_completed' as const, payload }];

export const intakeIssues: Block = {
  name: 'Intake Issues',
  kind: 'mutator',
  consumes: ['issue_intake_started'],
  simulate: () => completed({ success: true, summary: 'dry run: no issue was queued' }),

  async execute({ run: { context, root } }) {
    const request = parseIntakeRequest(root.payload);
    const queued = await takeInIssues(context, root, request);
    const summary =
      queued.length > 0
        ? `queued ${listSome(queued.map((number) => `#${number}`))}`
        : `no new issue has the label ${request.label}`;
    return { success: true, summary, events: completed({ success: true, summary }) };
  },

  afterError: (scope, error) => completed(failedEnding(scope, error)),
};
