import { type Payloads, payloadsOf } from '#domain/events/catalogue';
import { randomHex } from '#domain/ids';
import { plural } from '#domain/text';
import type { WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { REMOTE } from '#host/git/trunk';
import type { Step, StepResult } from '#operations/engine/step';
import { defineWorkflow } from '#operations/engine/workflow';
import { findTrace } from '#operations/runs/traces';
import { awaitChildren } from '../engine/children';
import { endWith, failsWith } from '../engine/endings';
import type { ItemRun } from '../engine/item-run';
import { projectsOf, writeReport } from './report-file';

type Gathered = Payloads['maintenance_cycle_completed'];

const WRITTEN = 'maintenance_summary_written';

/** Fans out a run for each project, and reports once, after the last. */
export const maintenanceCycleWorkflow = defineWorkflow(
  { name: 'maintenance-cycle', version: 2, onFailure: failsWith(WRITTEN) },
  async (run) => {
    const { children, with_majors = [] } = await run.step({ name: 'Gather Projects' }, (step) =>
      gatherProjects(run, step),
    );
    const majors = await takeMajors(run, with_majors);
    const dryRun = () => endWith(WRITTEN, { success: true, summary: 'dry run: no summary was written' });
    return run.step({ name: 'Write Summary', dryRun }, () => writeSummary(run, children, majors));
  },
);

const childOf = ({ id, project, state, reason, root_event_id }: WorkItem) => ({
  item_id: id,
  event_id: root_event_id,
  project,
  state,
  reason,
});

async function gatherProjects(
  run: ItemRun,
  step: Step,
): Promise<StepResult<Gathered & { with_majors?: string[] }>> {
  const gather_id = await step.once('gather', () => `gth_${randomHex(32)}`);
  const items = await awaitChildren(run, step, 'projects', () =>
    projectsOf(run).map(({ name }) => ({
      event_type: 'project_run_started',
      project: name,
      gather_id,
      payload: {},
    })),
  );
  const children = items.map(childOf);
  // A child that was cancelled will never report.
  const missing = children.filter(({ state }) => state === 'cancelled').map(({ project }) => project);
  const value = { expected: children.length, arrived: children.length - missing.length, children, missing };
  const with_majors = children
    .filter(
      ({ event_id }) =>
        event_id &&
        payloadsOf(findTrace(run.context, event_id)?.events ?? [], 'project_run_completed').at(-1)
          ?.majors_waiting,
    )
    .map(({ project }) => project);
  return {
    value: { ...value, with_majors },
    summary: `${value.arrived} of ${plural(value.expected, 'project')} reported`,
    events: [
      { event_type: 'maintenance_cycle_completed', gather_id, payload: value },
      { event_type: 'maintenance_summary_requested', payload: {} },
    ],
  };
}

/** A night has room for only so many majors, and by now every project's security fixes have had their turn. */
async function takeMajors(run: ItemRun, projects: readonly string[]): Promise<Gathered['children']> {
  if (projects.length === 0) return [];
  return run.step({ name: 'Update Majors' }, async (step) => {
    const items = await awaitChildren(run, step, 'majors', () =>
      projects.map((project) => ({
        event_type: 'project_run_started',
        project,
        payload: { majors_only: true },
      })),
    );
    return { value: items.map(childOf), summary: plural(items.length, 'project') };
  });
}

async function writeSummary(run: ItemRun, children: Gathered['children'], majors: Gathered['children']) {
  const scannerFailures = children.flatMap(({ project, event_id = '' }) =>
    payloadsOf(findTrace(run.context, event_id)?.events ?? [], 'release_tag_audited').flatMap(
      ({ scan_error }) => (scan_error ? `${project}: ${scan_error}` : []),
    ),
  );
  const results = [...children, ...majors].map(
    ({ project, state, reason }) => `${project} (${state === 'landed' ? 'ok' : state}): ${reason}`,
  );
  const summary_path = writeReport(run, run.context.home.audits, 'Maintenance', [
    { title: 'Results', lines: results },
    { title: 'Unpushed commits', lines: await unpushedLines(run) },
    { title: 'Scanner failures', lines: scannerFailures },
  ]);
  const troubled = new Set(
    [...children, ...majors].flatMap(({ state, project }) => (state === 'landed' ? [] : project)),
  ).size;
  const summary = `${plural(children.length, 'project')}, ${troubled} with trouble; see ${summary_path}`;
  return {
    ...endWith(WRITTEN, { success: troubled === 0, summary, summary_path }),
    audit_artifacts: [summary_path],
  };
}

async function unpushedLines(run: ItemRun): Promise<string[]> {
  const lines: string[] = [];
  for (const { name, path, branch } of projectsOf(run)) {
    const range = `refs/remotes/${REMOTE}/${branch}..refs/heads/${branch}`;
    const count = Number(
      await new Git(path).ask(['rev-list', '--count', range, '--']).catch(() => undefined),
    );
    if (count > 0) lines.push(`${name}: ${plural(count, 'commit')} on ${branch}`);
  }
  return lines;
}
