import { join } from 'node:path';
import { SYSTEM_PROJECT } from '#domain/events/event';
import { markdownReport, type ReportSection } from '#domain/maintenance/reports';
import { type Project, skipReason } from '#domain/registry/project';
import { replaceFile } from '#stores/files/atomic';
import type { ItemRun } from '../engine/item-run';

/** Named after its root's time, so that a takeover writes the same file again. */
export function writeReport(
  { root }: ItemRun,
  folder: string,
  title: string,
  sections: readonly ReportSection[],
): string {
  const path = join(folder, `${root.occurred_at.slice(0, 23).replace(/[:.]/g, '')}.md`);
  replaceFile(path, markdownReport(`${title}, ${root.occurred_at.slice(0, 10)}`, sections));
  return path;
}

/** The project that the root names, or for `system` all that are not skipped. */
export const projectsOf = ({ root, context }: ItemRun): Project[] =>
  context.registry
    .list()
    .filter((project) =>
      root.project === SYSTEM_PROJECT ? !skipReason(project) : project.name === root.project,
    );
