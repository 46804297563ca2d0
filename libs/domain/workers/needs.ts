import { labelsOf, type Project } from '../registry/project';
import type { WorkItem } from '../work-items/work-item';
import type { Needs } from './fleet';

/** A project's labels are looked up each time, so that an edit reaches the items that already wait. */
export function needsOf(projects: readonly Project[]): (item: WorkItem) => Needs {
  const ofProject = new Map(projects.map((project) => [project.name, labelsOf(project)]));
  return ({ lane, project, labels = [] }) => ({
    lane,
    labels: [...new Set([...(ofProject.get(project) ?? []), ...labels])],
  });
}
