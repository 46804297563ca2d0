import { text } from '#domain/documents/schema';
import { checkSnapshot } from '#operations/scoped/change';
import { observe } from '#operations/scoped/observe';
import { applySetup, previewSetup } from '#operations/scoped/setup';
import type { Binding, Tool } from '../tool';
import { changingTool, readingTool, workspaceOf } from './work-tool';

export function setupTools(binding: Binding): Tool[] {
  const workspace = workspaceOf(binding);
  return [
    readingTool(
      'foundry_setup',
      "Call this before you start work in a project that has no required check. It proposes checks from the project's own scripts, with a revision. It runs, installs and saves nothing.",
      {},
      () => previewSetup(workspace.root),
    ),
    changingTool<{ revision: string }>(
      'foundry_apply_setup',
      'Call this to save exactly what foundry_setup proposed. Existing checks are kept. It is refused while a change is under way, and approves nothing.',
      { revision: text('From foundry_setup.') },
      (caller, { revision }) =>
        applySetup(workspace.root, revision, async () => checkSnapshot(caller, await observe(workspace))),
    ),
  ];
}
