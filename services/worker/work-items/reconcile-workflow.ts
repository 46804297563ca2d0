import { join } from 'node:path';
import { messageOf } from '#domain/errors';
import { SYSTEM_PROJECT } from '#domain/events/event';
import { slug } from '#domain/ids';
import { summarizeReport } from '#domain/work-items/reconciliation';
import { announce } from '#operations/engine/step';
import { defineWorkflow } from '#operations/engine/workflow';
import { reconcile } from '#operations/work-items/reconcile';
import { writeStore } from '#stores/files/json-store';
import type { ItemRun } from '../engine/item-run';

const withoutReport = (success: boolean, summary: string) =>
  announce('work_reconcile_completed', { settled: [], findings: [], success, summary });
const dryRun = () => withoutReport(true, 'dry run: nothing was compared');

/** Compares the ledger with git, and settles the items whose work is proven to be on trunk. */
export const reconcileWorkflow = defineWorkflow(
  { name: 'reconcile', version: 2, onFailure: () => (error) => withoutReport(false, messageOf(error)) },
  (run: ItemRun) =>
    run.step({ name: 'Reconcile Work', dryRun }, async () => {
      const { context, root } = run;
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
      const ending = { ...report, success: true, summary, report_path };
      return { ...announce('work_reconcile_completed', ending), summary, audit_artifacts: [report_path] };
    }),
);
