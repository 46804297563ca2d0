// What the flags `maintain`, `audit` and `release` do. For npm and pnpm a plan decides; for the rest an agent does.

import {
  type Assignment,
  isSecurityFix,
  majorUpdates,
  routineUpdate,
  securityFix,
} from '#domain/dependencies/assignment';
import { notClassified, policyOf } from '#domain/dependencies/plan';
import type { WorkflowEnding } from '#domain/events/catalogue';
import { RELEASE_OBJECTIVE, remediationObjective, updateObjective } from '#domain/maintenance/objectives';
import { describeScan, type Scan } from '#domain/maintenance/scanners';
import type { Project } from '#domain/registry/project';
import { listSome } from '#domain/text';
import type { Step } from '#operations/engine/step';
import { runMajors } from '../dependencies/major-tasks';
import { planTrunk } from '../dependencies/trunk-plan';
import type { ItemRun } from '../engine/item-run';
import { endingOf, maintenanceTask } from './iteration-workflow';
import { tagRelease } from './release';
import { scanProject } from './scan';

export type Result = WorkflowEnding & { action: string };

/** A run in which an earlier release has queued the update goes on without a plan. */
const planFor: typeof planTrunk = async (run, step, ...rest) =>
  step.recorded('maintain-roots') && !step.recorded('update-plan')
    ? undefined
    : planTrunk(run, step, ...rest);

export async function update(run: ItemRun, step: Step, project: Project): Promise<Result[]> {
  if (!project.actions?.maintain) return [];
  await step.once(
    'update-begun',
    () => ({}),
    (payload) => [{ event_type: 'project_maintenance_requested', payload }],
  );
  const ending = await step.once(
    'update',
    () => updateWithinPolicy(run, step, project),
    (payload) => [{ event_type: 'project_maintenance_completed', payload }],
  );
  return [{ action: 'maintain', ...ending }];
}

async function updateWithinPolicy(run: ItemRun, step: Step, project: Project): Promise<WorkflowEnding> {
  const plan = await planFor(run, step, 'update', project);
  if (!plan)
    return endingOf(await maintenanceTask(run, step, 'maintain', { prompt: updateObjective(project) }));
  if ('error' in plan) return { success: false, summary: plan.error };
  const assignment = routineUpdate(plan);
  const unknown = notClassified(plan);
  const idle = unknown.length > 0 ? 'no update was found' : 'nothing needed updating';
  const ending = assignment
    ? endingOf(await maintenanceTask(run, step, 'maintain', assignment))
    : { success: true, summary: idle };
  const notes = [
    ...(unknown.length > 0 ? [`not classified: ${listSome(unknown, 2)}`] : []),
    ...plan.warnings,
  ];
  return {
    ...ending,
    success: ending.success && !plan.dependencies.some(({ lookup_failed }) => lookup_failed),
    summary: [ending.summary, ...notes].join(', '),
  };
}

export async function audit(run: ItemRun, step: Step, project: Project): Promise<Result[]> {
  const { audit: audits, maintain, release } = project.actions ?? {};
  if (!audits) return [];
  const scan = await step.once(
    'audit',
    () => scanProject(run, step, 'scan', project),
    ({ findings, scan_error }) => [
      {
        event_type: 'release_tag_audited',
        payload: {
          vulnerable: findings.length > 0,
          cve: findings.map(({ id }) => id).join(', '),
          scan_error,
        },
      },
    ],
  );
  const results: Result[] = [
    { action: 'audit', success: scan.scan_error === undefined, summary: describeScan(scan) },
  ];
  if (scan.findings.length === 0 || !maintain) return results;
  results.push(...(await fixFindings(run, step, project, scan)));
  if (!results.some(({ changes }) => changes) || !release) return results;
  const bump = endingOf(await maintenanceTask(run, step, 'release', { prompt: RELEASE_OBJECTIVE }));
  const { changes } = bump;
  return [
    ...results,
    {
      action: 'release',
      ...bump,
      ...(changes && (await step.once('tag', () => tagRelease(project, changes)))),
    },
  ];
}

async function fixFindings(run: ItemRun, step: Step, project: Project, scan: Scan): Promise<Result[]> {
  const plan = await planFor(run, step, 'fix', project, scan.findings);
  if (plan && 'error' in plan) return [{ action: 'fix', success: false, summary: plan.error }];
  const request = plan ? securityFix(plan, scan) : { prompt: remediationObjective(project, scan) };
  const fix = request && endingOf(await maintenanceTask(run, step, 'remediation', request));
  return [
    ...(fix ? [{ action: 'fix', ...fix }] : []),
    ...(await upgrade(run, step, 'security-majors', plan ? majorUpdates(plan).filter(isSecurityFix) : [])),
  ];
}

/** In a cycle, the majors that fix nothing are left until every project has had its security fixes. */
export async function takeMajors(
  run: ItemRun,
  step: Step,
  project: Project,
  isSecondRun: boolean,
): Promise<{ results: Result[]; leftToCycle?: true }> {
  if (!project.actions?.maintain || policyOf(project) !== 'major') return { results: [] };
  const plan = await planFor(run, step, 'majors', project);
  if (!plan) return { results: [] };
  // In a first run, the update has said so already.
  if ('error' in plan)
    return { results: isSecondRun ? [{ action: 'major', success: false, summary: plan.error }] : [] };
  const majors = majorUpdates(plan);
  if (majors.length > 0 && run.root.gather_id && !isSecondRun) return { results: [], leftToCycle: true };
  return { results: await upgrade(run, step, 'majors', majors) };
}

async function upgrade(run: ItemRun, step: Step, name: string, majors: Assignment[]): Promise<Result[]> {
  const { items, waiting } = await runMajors(run, step, name, majors);
  return [
    ...items.map((item) => ({ action: `major of ${item.upgrades}`, ...endingOf(item) })),
    ...(waiting.length > 0
      ? [{ action: 'majors that wait', success: true, summary: listSome(waiting, 3) }]
      : []),
  ];
}
