import { type Payloads, payloadsOf } from '#domain/events/catalogue';
import { randomHex } from '#domain/ids';
import { plural } from '#domain/text';
import { Git } from '#host/git/git';
import { REMOTE } from '#host/git/trunk';
import { findTrace } from '#operations/runs/traces';
import { type Block, failedEnding } from '../engine/block';
import { awaitChildren } from '../engine/children';
import type { Run } from '../engine/run';
import { projectsOf, writeReport } from './report-file';

const written = (payload: Payloads['maintenance_summary_written']) => [
  { event_type: 'maintenance_summary_written' as const, payload },
];

/** Fans out a run for each project, and reports once, after the last. */
export const gatherProjects: Block = {
  name: 'Gather Projects',
  kind: 'observer',
  consumes: ['maintenance_cycle_started'],

  async execute(scope) {
    const gather_id = await scope.step('gather', () => `gth_${randomHex(32)}`);
    const drafts = projectsOf(scope.run).map(({ name }) => ({
      event_type: 'project_run_started' as const,
      project: name,
      gather_id,
      payload: {},
    }));
    const items = await awaitChildren(scope, 'projects', drafts);
    const children = items.map(({ id, project, state, reason, root_event_id }) => ({
      item_id: id,
      event_id: root_event_id,
      project,
      state,
      reason,
    }));
    // A child that was cancelled will never report.
    const missing = children.filter(({ state }) => state === 'cancelled').map(({ project }) => project);
    const payload = {
      expected: children.length,
      arrived: children.length - missing.length,
      children,
      missing,
    };
    return {
      success: true,
      summary: `${payload.arrived} of ${plural(payload.expected, 'project')} reported`,
      events: [
        { event_type: 'maintenance_cycle_completed', gather_id, payload },
        { event_type: 'maintenance_summary_requested', payload: {} },
      ],
    };
  },

  afterError: (scope, error) => written(failedEnding(scope, error)),
};

export const writeSummary: Block = {
  name: 'Write Summary',
  kind: 'mutator',
  consumes: ['maintenance_summary_requested'],
  simulate: () => written({ success: true, summary: 'dry run: no summary was written' }),

  async execute({ run }) {
    const { children } = run.latest('maintenance_cycle_completed');
    const scannerFailures = children.flatMap(({ project, event_id = '' }) =>
      payloadsOf(findTrace(run.context, event_id)?.events ?? [], 'release_tag_audited').flatMap(
        ({ scan_error }) => (scan_error ? `${project}: ${scan_error}` : []),
      ),
    );
    const summary_path = writeReport(run, run.context.home.audits, 'Maintenance', [
      {
        title: 'Results',
        lines: children.map(
          ({ project, state, reason }) => `${project} (${state === 'landed' ? 'ok' : state}): ${reason}`,
        ),
      },
      { title: 'Unpushed commits', lines: await unpushedLines(run) },
      { title: 'Scanner failures', lines: scannerFailures },
    ]);
    const troubled = children.filter(({ state }) => state !== 'landed').length;
    const ending = {
      success: troubled === 0,
      summary: `${plural(children.length, 'project')}, ${troubled} with trouble; see ${summary_path}`,
    };
    return { ...ending, audit_artifacts: [summary_path], events: written({ ...ending, summary_path }) };
  },

  afterError: (scope, error) => written(failedEnding(scope, error)),
};

async function unpushedLines(run: Run): Promise<string[]> {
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
