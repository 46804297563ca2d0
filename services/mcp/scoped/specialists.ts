import { oneOf, text } from '#domain/documents/schema';
import { STAGES, type Stage } from '#domain/scoped/assignments';
import {
  finishTask,
  listSpecialists,
  prepareAssignment,
  recordReview,
  savePlan,
} from '#operations/scoped/specialists';
import type { Binding, Tool } from '../tool';
import { changingTool, readingTool, reportOf, workspaceOf } from './work-tool';

export function specialistTools(binding: Binding): Tool[] {
  const workspace = workspaceOf(binding);
  return [
    readingTool(
      'foundry_specialists',
      'Call this to see which roles a plan can name. Builders must be workspace-write, and the reviewer read-only.',
      {},
      () => listSpecialists(workspace),
    ),
    readingTool<{ stage: Stage }>(
      'foundry_assignment',
      "Call this before each stage that next_action names (plan is planner, design is designer, build is builder, review_work is reviewer). Returns the role's instructions, the exact scope, the output_schema and the tool to submit with. You do the work; Foundry launches no model.",
      { stage: oneOf(STAGES) },
      ({ stage }) => prepareAssignment(workspace, stage),
    ),
    changingTool<{ plan: object }>(
      'foundry_save_plan',
      "Call this with the planner's result. It is added to the contract, and then needs the owner's approval. A changed plan removes the Design, and makes every task pending.",
      { plan: reportOf("As the planner assignment's output_schema says.") },
      (caller, { plan }) => savePlan(workspace, caller, plan),
    ),
    changingTool<{ task_id: string }>(
      'foundry_task_done',
      'Call this once you have built a task and foundry_verify has passed on it. It records the task with that receipt.',
      { task_id: text('Such as TASK-01.') },
      (caller, { task_id }) => finishTask(workspace, caller, task_id),
    ),
    changingTool<{ report: object }>(
      'foundry_record_review',
      "Call this with the reviewer's report, when every task is done and the evidence is current. Report gaps honestly: they are saved, and block completion. Any later edit or verification needs a fresh review.",
      { report: reportOf("As the reviewer assignment's output_schema says.") },
      (caller, { report }) => recordReview(workspace, caller, report),
    ),
  ];
}
