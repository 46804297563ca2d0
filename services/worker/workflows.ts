import { beginAdvance, formCampaign, requestAdvance } from './campaigns/advance-campaign';
import { intakeIssues } from './deliveries/intake-issues';
import type { Block } from './engine/block';
import { runFlow } from './flows/run-flow';
import { resolveGates } from './gates/resolve-gates';
import { validateProject } from './gates/validate-project';
import { gatherProjects, writeSummary } from './maintenance/cycle';
import { DIGEST_BLOCKS } from './maintenance/digests';
import { iterateProject } from './maintenance/iterate';
import { maintainProject, validateCheckout } from './maintenance/project-run';
import { executeTask } from './tasks/execute-task';
import { finalizeTask } from './tasks/finalize-task';
import { findAgent } from './tasks/find-agent';
import { prepareWorkspace, setUpWorkspace } from './tasks/prepare-workspace';
import { reviewTask } from './tasks/review-task';
import { requestRepair, verifyGates } from './tasks/verify-gates';
import { reconcileWork } from './work-items/reconcile-work';

/** Every block. Those that consume the same event run in this order. */
export const BLOCKS: readonly Block[] = [
  resolveGates,
  validateProject,
  findAgent,
  prepareWorkspace,
  setUpWorkspace,
  executeTask,
  runFlow,
  verifyGates,
  requestRepair,
  reviewTask,
  finalizeTask,
  requestAdvance,
  beginAdvance,
  formCampaign,
  gatherProjects,
  writeSummary,
  validateCheckout,
  maintainProject,
  iterateProject,
  reconcileWork,
  intakeIssues,
  ...DIGEST_BLOCKS,
];
