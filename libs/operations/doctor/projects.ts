import { plural } from '#domain/text';
import type { Context } from '../context';
import { checkProjects } from '../registry/problems';
import type { Diagnosis } from './diagnosis';

/** With these, some of the project's tasks still run. */
const WARNINGS = ['red_trunk', 'agent', 'workers'];

export async function diagnoseProjects(context: Context): Promise<Diagnosis[]> {
  const problems = await checkProjects(context);
  const count = context.registry.list().length;
  if (problems.length === 0 && count > 0)
    return [
      { subject: 'projects', status: 'ok', detail: `${plural(count, 'project')}, with trunk and checks` },
    ];
  return problems.map(({ project, kind, cause, fix }) => ({
    subject: `project ${project}`,
    status: WARNINGS.includes(kind) ? 'warning' : 'problem',
    detail: cause,
    fix,
  }));
}
