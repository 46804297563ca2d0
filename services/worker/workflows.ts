import type { WorkflowEnding } from '#domain/events/catalogue';
import { type FoundryEvent, isWorkflowRoot, type RootType } from '#domain/events/event';
import { isObject, valueAt } from '#domain/json';
import type { TaskEnding } from '#domain/work-items/settlement';
import type { Workflow } from '#operations/engine/workflow';
import { advanceWorkflow } from './campaigns/advance-workflow';
import { intakeWorkflow } from './deliveries/intake-workflow';
import { dependencyPreviewWorkflow } from './dependencies/preview-workflow';
import type { ItemRun } from './engine/item-run';
import { flowWorkflow, graphRefreshWorkflow } from './flows/flow-workflow';
import { validationWorkflow } from './gates/validation-workflow';
import { maintenanceCycleWorkflow } from './maintenance/cycle-workflow';
import { commitDigestWorkflow, opsDigestWorkflow, supplyChainWorkflow } from './maintenance/digest-workflows';
import { iterationWorkflow } from './maintenance/iteration-workflow';
import { projectRunWorkflow } from './maintenance/project-workflow';
import { scopedTaskWorkflow } from './scoped/scoped-workflow';
import { landWorkflow } from './tasks/land-workflow';
import { taskWorkflow } from './tasks/task-workflow';
import { reconcileWorkflow } from './work-items/reconcile-workflow';

export type ItemWorkflow = Workflow<ItemRun, WorkflowEnding | TaskEnding>;

const BY_ROOT: Record<RootType, ItemWorkflow> = {
  execution_requested: taskWorkflow,
  validation_requested: validationWorkflow,
  campaign_advance_requested: advanceWorkflow,
  maintenance_cycle_started: maintenanceCycleWorkflow,
  project_run_started: projectRunWorkflow,
  project_iteration_requested: iterationWorkflow,
  work_reconcile_started: reconcileWorkflow,
  commit_digest_started: commitDigestWorkflow,
  ops_digest_started: opsDigestWorkflow,
  supply_chain_scan_started: supplyChainWorkflow,
  issue_intake_started: intakeWorkflow,
  dependency_preview_requested: dependencyPreviewWorkflow,
};

/** Clients ask for these with a task's root event, and one more key in its payload. */
const BY_KEY: Record<string, ItemWorkflow> = {
  // First, since the work that is approved may be a flow's or a scoped task's.
  approved_work: landWorkflow,
  flow_run: flowWorkflow,
  graph_refresh: graphRefreshWorkflow,
  scoped_task: scopedTaskWorkflow,
};

export const WORKFLOWS = [...Object.values(BY_ROOT), ...Object.values(BY_KEY)];

export function workflowFor(root: FoundryEvent): ItemWorkflow {
  if (!isWorkflowRoot(root)) throw new Error(`${root.event_type} starts no workflow`);
  const [, special] = Object.entries(BY_KEY).find(([key]) => isObject(valueAt(root.payload, key))) ?? [];
  return (root.event_type === 'execution_requested' && special) || BY_ROOT[root.event_type];
}
