import { expect, test } from '@jest/globals';
import type { FoundryEvent } from '#domain/events/event';
import { settlementOf } from '#domain/work-items/settlement';
import { Awaiting } from '#operations/engine/interruptions';
import { announce } from '#operations/engine/step';
import {
  checked,
  fails,
  inFreshWorkspace,
  inspected,
  LANDED,
  pinned,
  queued,
  READY,
  reviewedAs,
  session,
  workOf,
} from '#test/item-scenarios';
import { anEvent, anItem } from '#test/records';
import { cutAfterEachStep, type Script } from '#test/workflow-harness';
import { endWith } from './engine/endings';
import { WORKFLOWS, workflowFor } from './workflows';

interface Case {
  root: Partial<FoundryEvent>;
  script: Script;
  reason: string;
  /** The last events, in order. */
  events: string[];
}

const task = (payload: object = {}) => ({
  event_type: 'execution_requested',
  payload: { prompt: 'Fix it', ...payload },
});
const GREEN = checked('Verify Gates/check', 'one', true);
const BUILT = {
  ...READY,
  ...session('Execute Task/agent-1', {}),
  ...inspected('Execute Task', 'one'),
  ...GREEN,
  ...reviewedAs({ verdict: 'complete' }),
  ...LANDED,
};
const MADE = {
  ...READY,
  'Run Flow/checkout': 'base',
  'Run Flow/handed-out': true,
  'Review Task/weakening': undefined,
  ...inspected('Run Flow', 'one'),
  ...GREEN,
  ...LANDED,
};
const LANDS = {
  reason: 'landed as c0ffee',
  events: ['task_reviewed', 'task_run_completed'],
};

/** The child has settled by the time that its parent is given a slot again. */
const child = (key: string, attempts = 1): Script => ({
  [`${key}-settled`]: (attempt: number) => {
    if (attempt <= attempts) throw new Awaiting([]);
    return [
      anItem('wi_2', {
        state: 'landed',
        reason: 'landed as c0ffee',
        disposition: { landed_commit: 'c0ffee' },
      }),
    ];
  },
});

function digest(
  title: string,
  event_type: string,
  observed: 'commits_observed' | 'ops_observed' | 'supply_chain_scanned',
  completed: 'commit_digest_completed' | 'ops_digest_completed' | 'supply_chain_scan_completed',
): Case {
  const script = {
    [`Observe ${title}`]: announce(observed, { summary: 'nothing', sections: [], skipped: true }),
  };
  return { root: { event_type }, script, reason: 'nothing', events: [observed, completed] };
}

const campaign = {
  name: 'ship',
  project: 'kiln',
  mission: 'Ship it',
  done_evidence: [],
  cycles_completed: 1,
};
const advance = { decision: 'advance', reason: 'not done', objective: 'Go on' };

const CASES: Record<string, Case> = {
  task: { root: task(), script: BUILT, ...LANDS },
  land: {
    root: task({ approved_work: { approval: { by: 'owner' } } }),
    script: {
      ...pinned('task'),
      'Read Checks': pinned('task')['Resolve Gates'],
      'Prepare Worktree': READY['Prepare Worktree'],
      'Run Setup': READY['Run Setup'],
      'Take Work': { value: { turn: { work: workOf('one') }, definitions: [] } },
      ...GREEN,
      ...LANDED,
    },
    ...LANDS,
  },
  'scoped-task': {
    root: task({
      scoped_task: { root: '/', run: 'r', revision: 'v', task: 't', branch: 'foundry-work/r-1', brief: 'b' },
    }),
    script: BUILT,
    ...LANDS,
  },
  flow: {
    root: task({ flow_run: { flow: 'guide' } }),
    script: {
      ...MADE,
      'Run Flow/cycles': undefined,
      'Run Flow/seal': {
        archive: {},
        attestation: { other_changes: [], governance: { cycles: [{ cycle: 'write' }] } },
      },
      'Run Flow/archive': undefined,
      'Verify Gates/check-more-gates': [],
    },
    ...LANDS,
  },
  'graph-refresh': {
    root: task({ graph_refresh: {} }),
    script: { ...MADE, 'Run Flow/refresh': {} },
    ...LANDS,
  },
  validation: {
    root: { event_type: 'validation_requested' },
    script: {
      ...pinned('validate'),
      'Validate Project/validation': { success: true, summary: 'green', results: [] },
      'Validate Project/validation-removed': undefined,
    },
    reason: 'green',
    events: ['validation_completed'],
  },
  'campaign-advance': {
    root: { event_type: 'campaign_advance_requested', payload: { campaign: 'ship' } },
    script: {
      'Begin Advance/arrival': { campaign },
      ...pinned('formation'),
      'Form Campaign/read-1': { campaign },
      'Form Campaign/form1-preserved': undefined,
      'Form Campaign/form1': { outcome: advance, results: [] },
      'Form Campaign/form1-removed': undefined,
      // The owner has edited the campaign meanwhile, so it is formed again.
      'Form Campaign/apply-1': undefined,
      'Form Campaign/read-2': { campaign },
      'Form Campaign/form2-preserved': undefined,
      'Form Campaign/form2': { outcome: advance, results: [] },
      'Form Campaign/form2-removed': undefined,
      'Form Campaign/apply-2': { campaign, outcome: advance },
    },
    reason: 'cycle 1: Go on',
    events: ['gate_resolution_completed', 'campaign_advance_completed', 'execution_requested'],
  },
  'maintenance-cycle': {
    root: { event_type: 'maintenance_cycle_started' },
    script: {
      ...child('Gather Projects/projects'),
      'Write Summary': endWith('maintenance_summary_written', { success: true, summary: 'written' }),
    },
    reason: 'written',
    events: ['maintenance_cycle_completed', 'maintenance_summary_requested', 'maintenance_summary_written'],
  },
  'project-maintenance': {
    root: { event_type: 'project_run_started' },
    script: {
      'Validate Checkout': { value: undefined },
      'Maintain Project/project': { name: 'kiln', actions: { iterate: true, maintain: true, audit: true } },
      ...child('Maintain Project/iteration'),
      ...child('Maintain Project/maintain', 2),
      'Maintain Project/scan-result': { project: 'kiln', findings: [] },
    },
    reason: 'iterate: landed as c0ffee; maintain: landed as c0ffee; audit: ',
    events: [
      'project_maintenance_requested',
      'project_maintenance_completed',
      'release_tag_audited',
      'project_run_completed',
    ],
  },
  'dependency-preview': {
    root: { event_type: 'dependency_preview_requested' },
    script: {
      'List Dependencies/project': { name: 'kiln', stack: 'typescript' },
      'List Dependencies/preview-plan': { dependencies: [{ status: 'outdated' }], warnings: [] },
    },
    reason: '1 of 1 outdated',
    events: ['dependency_preview_completed'],
  },
  iteration: {
    root: { event_type: 'project_iteration_requested' },
    script: {
      ...pinned('iterate'),
      ...inFreshWorkspace('Iterate Project/proposal'),
      ...session('Iterate Project/proposer-1', { answer: '{"decision":"improve","objective":"Add tests"}' }),
      ...child('Iterate Project/iterate'),
    },
    reason: 'landed as c0ffee',
    events: ['agent_session_ended', 'project_iteration_completed'],
  },
  reconcile: {
    root: { event_type: 'work_reconcile_started' },
    script: { 'Reconcile Work': fails(new Error('git is gone')) },
    reason: 'git is gone',
    events: ['work_reconcile_completed'],
  },
  'issue-intake': {
    root: { event_type: 'issue_intake_started' },
    script: { 'Intake Issues': fails(new Error('no token')) },
    reason: 'no token',
    events: ['issue_intake_completed'],
  },
  'commit-digest': digest('Commits', 'commit_digest_started', 'commits_observed', 'commit_digest_completed'),
  'ops-digest': digest('Operations', 'ops_digest_started', 'ops_observed', 'ops_digest_completed'),
  'supply-chain-scan': digest(
    'Supply Chain',
    'supply_chain_scan_started',
    'supply_chain_scanned',
    'supply_chain_scan_completed',
  ),
};

test.each(WORKFLOWS)('$name ends the same, wherever it is cut off', async (workflow) => {
  const { root, script, reason, events } = CASES[workflow.name] ?? {};
  if (!root || !script || !events) throw new Error(`${workflow.name} has no case; add one`);
  expect(workflowFor(anEvent(root))).toBe(workflow);
  const whole = await cutAfterEachStep(workflow, queued(root, script));
  expect(settlementOf(whole.result).reason).toContain(reason);
  expect(whole.events.slice(-events.length)).toEqual(events);
});

test('a maintenance run with a plan asks for each major once, wherever it is cut off', async () => {
  const root = { event_type: 'project_run_started' };
  const outdated = (name: string) => ({
    workspace: '.',
    name,
    package: name,
    locked: '1.0.0',
    major_to: '2.0.0',
  });
  const plan = { policy: 'major', dependencies: ['apt', 'zest'].map(outdated), holds: [], warnings: [] };
  const project = { name: 'kiln', stack: 'typescript', update_policy: 'major', actions: { maintain: true } };
  const script = {
    'Validate Checkout': { value: undefined },
    'Maintain Project/project': project,
    'Maintain Project/update-plan': plan,
    'Maintain Project/majors-plan': plan,
    'Maintain Project/majors-admitted': ['', 'zest (no room)'],
    ...child('Maintain Project/majors'),
  };
  const whole = await cutAfterEachStep(workflowFor(anEvent(root)), queued(root, script));
  expect(settlementOf(whole.result).reason).toMatch(/nothing needed updating; major .*landed.*wait: zest/);
});
