import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Prompt } from '#domain/agents/prompt';
import { precondition } from '#domain/errors';
import { fenced } from '#domain/markdown';
import { changedParts, hashOf } from '#domain/scoped/artifacts';
import { planOf, refuseIf } from '#domain/scoped/assignments';
import { briefFor } from '#domain/scoped/dispatch';
import { roleNamed } from '#domain/scoped/roles/role';
import { buildBlockers } from '#domain/scoped/scope';
import { OPENCODE_VERSION, type Profile } from '#domain/sessions/profile';
import type { ManagedSession } from '#domain/sessions/session';
import { listSome, oneLine } from '#domain/text';
import { capture } from '#host/processes/capture';
import { isExecutable } from '#host/programs';
import { hashFile } from '#stores/files/hash';
import type { SessionStore } from '#stores/sessions/session-store';
import { activeRun, type ScopedWork, withScope, workableScope } from '../scoped/change';
import { type Observation, observe, type Workspace } from '../scoped/observe';

const VERSION_TIMEOUT_MS = 30_000;

/** A project, and where its managed sessions are kept. */
export interface SessionSite {
  workspace: Workspace;
  store: SessionStore;
}

function bindingTo({ run, scope }: ScopedWork, taskId: string) {
  const role = scope.contract.plan?.tasks.find(({ id }) => id === taskId)?.role;
  return {
    'the run': run.id,
    'the role': hashOf(scope.roles.find(({ name }) => name === role)),
    'the checks': hashOf(scope.gates),
    'the scope': scope.revision,
  };
}

/** The approved task that is next to be built. */
export function readyTask(observation: Observation) {
  const work = workableScope(observation, { via: 'cli' });
  refuseIf(buildBlockers(work.assessment));
  planOf(work.scope);
  const task = work.assessment.tasks.find(({ ready }) => ready);
  if (!task) throw precondition('every task is done; go on with `foundry work assignment reviewer`');
  if (
    work.run.dispatch &&
    task.id in work.run.dispatch.items &&
    work.run.dispatch.scope_revision === work.scope.revision
  )
    throw precondition(`${task.id} was dispatched to the queue; bring it in with \`foundry work adopt\``);
  roleNamed(work.scope.roles, task.role, `the role of ${task.id}`);
  return { run_id: work.run.id, task_id: task.id, binding: bindingTo(work, task.id) };
}

/** The work as it stands, if it is still what the session was given. */
export async function boundWork(workspace: Workspace, session: ManagedSession): Promise<ScopedWork> {
  const work = withScope(activeRun(await observe(workspace), { via: 'cli' }));
  const different = changedParts(session.binding, bindingTo(work, session.task_id));
  if (different.length > 0)
    throw precondition(
      `${listSome(different)} changed since the session began; undo that, or stop and release it and start another`,
    );
  refuseIf(buildBlockers(work.assessment));
  return work;
}

export function promptFor({ assessment, scope, facts }: ScopedWork, session: ManagedSession): Prompt {
  const task = assessment.tasks.find(({ id }) => id === session.task_id);
  if (!task) throw new Error('an unchanged plan has lost a task');
  return [
    `# ${task.id}\n\n${fenced(`${task.title}\n\n${task.instructions}`)}`,
    session.turns_used > 0 && 'An earlier turn began this, so read the files as they are now.',
    session.failure && `## Why that turn did not pass\n\n${fenced(session.failure)}`,
    briefFor(task, scope, facts.spec.value ?? '', facts.artifacts),
  ];
}

/** The digest comes first, so that a program which the profile does not name is never run. */
export async function checkBinary({ binary, binaryDigest }: Profile, { env }: Workspace): Promise<void> {
  if (process.platform !== 'linux')
    throw precondition('managed sessions need Linux; use `foundry connect` here');
  if (!isExecutable(binary)) throw precondition(`the binary ${binary} is no program; correct the profile`);
  const digest = await hashFile(binary);
  if (digest !== binaryDigest)
    throw precondition(
      `the digest of ${binary} is ${digest}, and not the profile's binaryDigest; check the binary`,
    );
  const HOME = mkdtempSync(join(tmpdir(), 'foundry-version-'));
  try {
    const { stdout } = await capture([binary, '--version'], {
      cwd: HOME,
      env: { HOME, PATH: env.PATH },
      timeoutMs: VERSION_TIMEOUT_MS,
    });
    const version = oneLine(stdout.toString(), 40);
    if (!OPENCODE_VERSION.test(version))
      throw precondition(
        `${binary} gives its version as "${version}"; managed sessions need OpenCode 1.19.x`,
      );
  } finally {
    rmSync(HOME, { recursive: true, force: true });
  }
}
