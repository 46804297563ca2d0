import { text } from '#domain/documents/schema';
import { reviewScope } from '#operations/scoped/approval';
import {
  completeWork,
  pauseWork,
  recoverWork,
  resumeWork,
  type StartRequest,
  startWork,
} from '#operations/scoped/lifecycle';
import { observe } from '#operations/scoped/observe';
import { verifyWork } from '#operations/scoped/verify';
import { describeProgress, shownCheck } from '../checks';
import type { Binding, Tool } from '../tool';
import { changingTool, readingTool, workspaceOf } from './work-tool';

export function lifecycleTools(binding: Binding): Tool[] {
  const workspace = workspaceOf(binding);
  return [
    readingTool(
      'foundry_context',
      'Call this first, and again after you write any file. Returns the scoped change under way (else the last one): its approval, tasks, evidence, review, blockers and next_action, and the snapshot_revision that every change needs. It runs nothing.',
      {},
      async () => (await observe(workspace)).context,
    ),
    readingTool(
      'foundry_review',
      'Call this when the scope awaits approval, and show the owner its document: the specification, criteria, plan, role policies, Research, Design and check commands. Only the owner can approve, by running `foundry work approve --revision HASH` in a terminal. Never run that for them.',
      {},
      () => reviewScope(workspace),
    ),
    changingTool<StartRequest>(
      'foundry_start',
      'Call this to begin a scoped change, once you have written its specification and its contract: {"schema_version":1,"criteria":[{"id":"FEATURE-001","requirement":"…","checks":["test"]}]}. Each criterion maps to required checks of .foundry/project.json. Add "preparation":{} for work that needs Research and Design.',
      {
        slug: text('A short name, such as date-parsing.'),
        spec: text("The specification's path in the project."),
        contract: text("The contract's path in the project."),
      },
      (caller, { slug, spec, contract }) => startWork(workspace, caller, { slug, spec, contract }),
    ),
    changingTool(
      'foundry_verify',
      "Call this after you build or repair. It runs the project's configured checks on the checkout, and saves a receipt. It needs a current approval. Edit nothing until it returns, and read success: a failed check comes back with its output.",
      {},
      async (caller, _args, { signal, progress }) => {
        const verified = await verifyWork(workspace, caller, {
          attendant: binding.context,
          project: binding.memory.project.name,
          receipts: binding.memory.receiptSink(binding.context),
          signal,
          onCheck: (check) => progress(describeProgress(check)),
        });
        return { ...verified, checks: verified.checks.map(shownCheck) };
      },
    ),
    changingTool(
      'foundry_complete',
      'Call this when next_action says complete. It checks everything again and writes the local handoff; it commits and publishes nothing. If success is false, blockers says why.',
      {},
      (caller) => completeWork(workspace, caller),
    ),
    changingTool(
      'foundry_pause',
      'Call this to set the change aside. Checks that are running are stopped, and progress is kept.',
      {},
      (caller) => pauseWork(workspace, caller),
    ),
    changingTool('foundry_resume', 'Call this to go on with a paused change.', {}, (caller) =>
      resumeWork(workspace, caller),
    ),
    changingTool(
      'foundry_recover',
      'Call this when next_action says recover, after a process died. What was interrupted counts for nothing, so verify again.',
      {},
      (caller) => recoverWork(workspace, caller),
    ),
  ];
}
