import type { ScopedTask } from '#domain/scoped/scoped-task';
import { parseTaskRequest } from '#domain/tasks/request';
import { defineWorkflow } from '#operations/engine/workflow';
import { assertStillWanted } from '#operations/scoped/called-off';
import { endBeforeWork } from '../tasks/failures';
import type { TaskTerms } from '../tasks/task';
import { buildAndLand } from '../tasks/task-workflow';

/** A task of an approved plan. It counts only while the scope is still the one that its owner approved. */
export const scopedTaskWorkflow = defineWorkflow(
  { name: 'scoped-task', version: 2, onFailure: endBeforeWork },
  (run) => {
    const { scoped_task: scoped } = parseTaskRequest(run.root.payload);
    if (!scoped) throw new Error('the request names no scoped task');
    return buildAndLand(run, scopedTerms(scoped));
  },
);

export const scopedTerms = (scoped: ScopedTask): TaskTerms => ({
  assertWanted: (projectPath) => assertStillWanted(scoped, projectPath),
  guardedFiles: scoped.approved_files,
  claims: async () => ({ scoped_task: { run: scoped.run, revision: scoped.revision, task: scoped.task } }),
});
