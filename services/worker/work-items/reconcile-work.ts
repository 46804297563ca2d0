import { join } from 'node:path';
import { messageOf } from '#domain/errors';
import type { Payloads } from '#domain/events/catalogue';
import { SYSTEM_PROJECT } from '#domain/events/event';
import { slug } from '#domain/ids';
import { summarizeReport } from '#domain/work-items/reconciliation';
import { reconcile } from '#operations/work-items/reconcile';
import { writeStore } from '#stores/files/json-store';
import type { Block } from '../engine/block';

const completed = (payload: Payloads['work_reconcile_completed']) => [
  { event_type: 'work_reconcile_completed' as const, payload },
];
const NOTHING = { settled: [], findings: [] };

export const reconcileWork: Block = {
  name: 'Reconcile Work',
  kind: 'mutator',
  consumes: ['work_reconcile_started'],
  simulate: () => completed({ ...NOTHING, success: true, summary: 'dry run: nothing was compared' }),

  async execute({ run: { context, root } }) {
    const projects = context.registry
      .list()
      .filter(({ name }) => root.project === SYSTEM_PROJECT || name === root.project);
    const report = await reconcile(context, projects);
    const report_path = join(
      context.home.reconcile,
      `${root.occurred_at.slice(0, 10)}-${slug(root.id)}.json`,
    );
    writeStore(report_path, { version: 1, ...report });
    const summary = summarizeReport(report);
    return {
      success: true,
      summary,
      audit_artifacts: [report_path],
      events: completed({ ...report, success: true, summary, report_path }),
    };
  },

  afterError: (_scope, error) => completed({ ...NOTHING, success: false, summary: messageOf(error) }),
};
