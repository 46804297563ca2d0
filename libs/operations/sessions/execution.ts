import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { providerOfKind } from '#domain/agents/config';
import type { Prompt } from '#domain/agents/prompt';
import { EXECUTOR } from '#domain/agents/provider';
import { precondition } from '#domain/errors';
import { hashOf } from '#domain/scoped/artifacts';
import { statusBlockers } from '#domain/scoped/assess';
import { refuseIf } from '#domain/scoped/assignments';
import { openCodeEnvironment, type Profile } from '#domain/sessions/profile';
import {
  afterExecution,
  changed,
  controlled,
  type ManagedSession,
  requireStatus,
} from '#domain/sessions/session';
import { FolderPlace } from '#host/folder-place';
import { sessionFiles } from '#host/processes/session-folder';
import type { Supervision } from '#host/processes/supervision';
import { describeSurvivors, survivorsOf } from '#host/processes/survivors';
import { makeFolder } from '#stores/files/atomic';
import { lockFile } from '#stores/files/lock';
import type { Context } from '../context';
import { Deferred } from '../engine/interruptions';
import { refuseIfLimited } from '../engine/meter';
import { type Caller, runAgent } from '../engine/run-agent';
import { boundWork, checkBinary, promptFor, type SessionSite } from './binding';

const RENEW_EVERY_MS = 1000;
const PROVIDER = 'opencode';

/** With the home that a turn's spend is recorded in, and the name that it goes under. */
export type TurnSite = SessionSite & { context: Context; project: string };

/** Runs the queued turn in the foreground. An abort of `signal` asks for a pause, and the call still waits for the end. */
export async function runSessionTurn(
  site: TurnSite,
  profile: Profile,
  signal: AbortSignal,
  onLaunch: (session: ManagedSession) => void,
) {
  const { workspace, store } = site;
  const mayRun = (session: ManagedSession) => {
    if (hashOf(profile) !== hashOf(session.profile))
      throw precondition(
        'the profile has changed since the session began; give the one that it was started with',
      );
    requireStatus(session, 'run', ['queued']);
  };
  mayRun(store.current());
  refuseIfLimited(site.context, PROVIDER);
  await checkBinary(profile, workspace);
  const lock = await lockFile(store.runnerLock, { waitMs: 1000 });
  try {
    let prompt: Prompt = [];
    const session = await store.update(async (before) => {
      mayRun(before);
      const work = await boundWork(workspace, before);
      refuseIf(statusBlockers(work.run, work.assessment.interrupted));
      if (signal.aborted) return controlled(before, 'pause', randomUUID(), before.revision, Date.now());
      prompt = promptFor(work, before);
      const after = changed(
        before,
        'execution.started',
        { status: 'running', turns_used: before.turns_used + 1 },
        Date.now(),
      );
      store.renewLease(after);
      return after;
    });
    if (session.status !== 'running') return session;
    onLaunch(session);
    const outcome = await attend(site, session, prompt, signal);
    const survivors = describeSurvivors(survivorsOf(store.execution(session).folder));
    return await store.update((before) => {
      const asked = signal.aborted && before.status === 'running' && outcome.failure?.kind === 'stopped';
      const pausing = asked ? controlled(before, 'pause', randomUUID(), before.revision, Date.now()) : before;
      return afterExecution(pausing, outcome, survivors, Date.now());
    });
  } finally {
    lock.release();
  }
}

/** Records the usage of a turn that ended after its runner had died. It only reads what the turn printed. */
export async function recordAbandonedTurn(site: TurnSite, session: ManagedSession): Promise<void> {
  if (existsSync(sessionFiles(site.store.execution(session).folder).exit))
    await attend(site, session, [], new AbortController().signal);
}

/** The agent outlives this process if it is killed, up to the profile's deadline, and is then found by `recover`. */
async function attend(
  { workspace, store, context, project }: TurnSite,
  session: ManagedSession,
  prompt: Prompt,
  signal: AbortSignal,
) {
  const { profile } = session;
  const { folder, stop, home } = store.execution(session);
  makeFolder(home);
  let renewedAt = 0;
  const checkpoint = () => {
    if (signal.aborted) writeFileSync(stop, '');
    if (Date.now() - renewedAt < RENEW_EVERY_MS) return;
    renewedAt = Date.now();
    store.renewLease(session);
  };
  const provider = providerOfKind(PROVIDER, 'opencode', { command: [profile.binary] });
  const caller: Caller = {
    context,
    account: { item: session.id, project, provider: PROVIDER, budgets: () => [] },
    findAgent: async () => ({
      provider: { ...provider, effort: { ...provider.effort, medium: '' } },
      executable: profile.binary,
    }),
    deadlineMs: () => profile.deadlineMs,
    sessionAt: () => ({ id: `${session.id}-${session.turns_used}`, transcript: sessionFiles(folder).stdout }),
    // Only its owner starts another turn.
    triesAgain: async () => false,
  };
  const supervision: Supervision = {
    // Nothing of the owner's: no login, key, proxy or config.
    env: { PATH: workspace.env.PATH, HOME: home },
    redact: context.redact,
    stopFile: stop,
    sessionFolder: () => folder,
    checkpoint,
    once: (_name, action) => action(),
  };
  return runAgent(caller, supervision, {
    ...EXECUTOR,
    role: 'build',
    name: 'turn',
    model: `${profile.provider.id}/${profile.provider.model}`,
    env: openCodeEnvironment(profile),
    prompt: () => prompt,
    place: new FolderPlace(workspace.root),
    maxSteps: profile.maxSteps,
  }).catch((error: unknown) => {
    if (!(error instanceof Deferred)) throw error;
    return { failure: { kind: 'unlaunchable' as const, message: error.message } };
  });
}
