import { precondition } from '#domain/errors';
import { WORK_FILES } from '#domain/flows/workfile';
import { oneLine } from '#domain/text';
import { commitPaths } from '#host/flows/changes';
import { readWork, requireWork, saveWorkFiles } from '#stores/flows/work-files';
import { changingFlow, gitOf, type Site } from './site';

export function refuseIfFailed(root: string): void {
  const { status, reason } = readWork(root)?.settings ?? {};
  if (status === 'failed')
    throw precondition(
      `the flow has failed (${reason}); once its owner has mended that, call foundry_stage_retry, or give it up with foundry_workfile_delete`,
    );
}

/** Under the flow's lock. */
export async function markFailed(site: Site, reason: string) {
  const work = requireWork(site.root);
  saveWorkFiles(site.root, {
    work: { ...work, settings: { ...work.settings, status: 'failed', reason: oneLine(reason) } },
  });
  await commitPaths(gitOf(site), WORK_FILES, `[${work.settings.cycle}] failed: ${oneLine(reason, 200)}`);
  return { error: reason, flow_failed: true };
}

export const failFlow = (site: Site, reason: string) => changingFlow(site, () => markFailed(site, reason));
