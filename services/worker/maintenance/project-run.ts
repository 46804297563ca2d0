import { awaitsMerge } from '#domain/deliveries/delivery';
import { messageOf } from '#domain/errors';
import type { Payloads, WorkflowEnding } from '#domain/events/catalogue';
import {
  installCommands,
  RELEASE_OBJECTIVE,
  remediationObjective,
  updateObjective,
} from '#domain/maintenance/objectives';
import { describeScan } from '#domain/maintenance/scanners';
import { type Project, skipReason, trunkOf } from '#domain/registry/project';
import { checkFreeDisk } from '#host/disk';
import { GitError } from '#host/git/git';
import { currentTip } from '#host/git/trunk';
import { showProject } from '#operations/registry/projects';
import { type Block, type BlockScope, failedEnding } from '../engine/block';
import { awaitChildren } from '../engine/children';
import { endingOf, maintenanceTask } from './iterate';
import { installLocally, tagRelease } from './release';
import { scanProject } from './scan';

const completed = (payload: Payloads['project_run_completed']) => [
  { event_type: 'project_run_completed' as const, payload },
];
const validated = (payload: Payloads['project_validation_completed']) => [
  { event_type: 'project_validation_completed' as const, payload },
];

/** Checks the folder, the disk, the branch and the remote. A refusal changes nothing. */
export const validateCheckout: Block = {
  name: 'Validate Checkout',
  kind: 'observer',
  consumes: ['project_run_started'],

  async execute({ run: { context, root }, env }) {
    const project = showProject(context, root.project);
    // The same update would be made and pushed again each night.
    const unmerged = context.ledger.read((ledger) =>
      ledger
        .unfinished()
        .find(
          (item) =>
            item.project === project.name &&
            item.kind !== 'task' &&
            item.lane === 'maintenance' &&
            awaitsMerge(item),
        ),
    );
    const reason =
      skipReason(project) ?? (unmerged && `${unmerged.id} has yet to be merged: ${unmerged.reason}`);
    if (reason) {
      const summary = `skipped: ${reason}`;
      return {
        success: true,
        summary,
        events: [...validated({ status: 'skipped', reason }), ...completed({ success: true, summary })],
      };
    }
    checkFreeDisk(context.home.workspaces, env);
    const trunk = trunkOf(project);
    await currentTip({ ...trunk, push: trunk.push && root.throttle === 'full' });
    return { success: true, summary: `${project.branch} is ready`, events: validated({ status: 'ok' }) };
  },

  afterError: (scope, error) => [
    ...validated({
      status: 'error',
      reason: messageOf(error),
      sync_failure: error instanceof GitError || undefined,
    }),
    ...completed(failedEnding(scope, error)),
  ],
};

type Result = WorkflowEnding & { action: string; changes?: string };

/** Does what the project's action flags ask for, in order. With none set it does nothing. */
export const maintainProject: Block = {
  name: 'Maintain Project',
  kind: 'mutator',
  consumes: ['project_validation_completed'],
  accepts: (_trigger, run) => run.latest('project_validation_completed').status === 'ok',
  simulate: () => completed({ success: true, summary: 'dry run: nothing was changed' }),

  async execute(scope) {
    const project = await scope.step('project', () => showProject(scope.run.context, scope.run.root.project));
    const results = [
      ...(await iterate(scope, project)),
      ...(await update(scope, project)),
      ...(await audit(scope, project)),
    ];
    if (results.some(({ changes }) => changes) && installCommands(project).length > 0) {
      const ending = await scope.step(
        'install',
        () => installLocally(scope, project),
        (payload) => [{ event_type: 'local_install_completed', payload }],
      );
      results.push({ action: 'install', ...ending });
    }
    const ending = {
      success: results.every(({ success }) => success),
      summary:
        results.map(({ action, summary }) => `${action}: ${summary}`).join('; ') ||
        'no action is switched on',
    };
    return { ...ending, events: completed(ending) };
  },

  afterError: (scope, error) => completed(failedEnding(scope, error)),
};

async function iterate(scope: BlockScope, { actions }: Project): Promise<Result[]> {
  if (!actions?.iterate) return [];
  const items = await awaitChildren(scope, 'iteration', [
    { event_type: 'project_iteration_requested', payload: {} },
  ]);
  return items.map((item) => ({ action: 'iterate', ...endingOf(item) }));
}

async function update(scope: BlockScope, project: Project): Promise<Result[]> {
  if (!project.actions?.maintain) return [];
  await scope.step(
    'update-begun',
    () => ({}),
    (payload) => [{ event_type: 'project_maintenance_requested', payload }],
  );
  const ending = await scope.step(
    'update',
    async () => endingOf(await maintenanceTask(scope, 'maintain', updateObjective(project))),
    (payload) => [{ event_type: 'project_maintenance_completed', payload }],
  );
  return [{ action: 'maintain', ...ending }];
}

async function audit(scope: BlockScope, project: Project): Promise<Result[]> {
  const { audit: audits, maintain, release } = project.actions ?? {};
  if (!audits) return [];
  const scan = await scope.step(
    'audit',
    () => scanProject(scope, 'scan', project),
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
  const fix = endingOf(await maintenanceTask(scope, 'remediation', remediationObjective(project, scan)));
  results.push({ action: 'fix', ...fix });
  if (!fix.changes || !release) return results;
  const bump = endingOf(await maintenanceTask(scope, 'release', RELEASE_OBJECTIVE));
  const { changes } = bump;
  return [
    ...results,
    {
      action: 'release',
      ...bump,
      ...(changes && (await scope.step('tag', () => tagRelease(project, changes)))),
    },
  ];
}
