import { writeFileSync } from 'node:fs';
import { precondition } from '#domain/errors';
import { randomHex } from '#domain/ids';
import { hashOf } from '#domain/scoped/artifacts';
import type { Profile } from '#domain/sessions/profile';
import {
  type Control,
  changed,
  controlled,
  controlRequest,
  inspectionDigest,
  isExecuting,
  isRepeat,
  type ManagedSession,
  nextCommand,
  requireStatus,
} from '#domain/sessions/session';
import { listSome } from '#domain/text';
import { timestamp } from '#domain/time';
import { sessionFiles } from '#host/processes/session-folder';
import { describeSurvivors, survivorsOf } from '#host/processes/survivors';
import { lockHolder } from '#stores/files/lock';
import { claimOn, claimProject, refuseIfClaimed, releaseProject } from '#stores/sessions/claim';
import type { SessionStore } from '#stores/sessions/session-store';
import { guarded } from '../scoped/change';
import { boundWork, checkBinary, readyTask, type SessionSite } from './binding';
import { recordAbandonedTurn, type TurnSite } from './execution';

export interface Answer {
  session: ManagedSession;
  /** The request had been carried out before, and changed nothing now. */
  repeated?: boolean;
}

const leaseHasExpired = (store: SessionStore, session: ManagedSession) =>
  !(Date.parse(store.leaseEnd(session) ?? '') > Date.now());

/** Reading it changes nothing, and restarts nothing. */
export function sessionView(store: SessionStore, session: ManagedSession) {
  const {
    version: _version,
    profile,
    binding: _binding,
    requests: _requests,
    events,
    released = false,
    ...rest
  } = session;
  const expired = isExecuting(session) && leaseHasExpired(store, session);
  return {
    ...rest,
    released,
    profile_id: profile.id,
    max_turns: profile.maxTurns,
    cursor: events.length,
    lease: isExecuting(session) ? { expires_at: store.leaseEnd(session), expired } : null,
    transcript: session.turns_used > 0 ? sessionFiles(store.execution(session).folder).stdout : null,
    next: nextCommand(session, expired) ?? null,
  };
}

/** Takes the next approved task, records the consent, claims the project and queues one turn. It launches nothing. */
export async function startSession(
  { workspace, store }: SessionSite,
  profile: Profile,
  requestId: string,
): Promise<Answer> {
  const asked = `start with the profile ${hashOf(profile).slice(0, 12)}`;
  const earlier = () => store.all().find((session) => isRepeat(session, requestId, asked));
  if (!earlier()) await checkBinary(profile, workspace);
  return store.locked(async () => {
    const repeat = earlier();
    if (repeat) return { session: repeat, repeated: true };
    const sessions = store.all();
    const last = sessions.at(-1);
    if (last && !last.released)
      throw precondition(
        `the session ${last.id} is ${last.status}, and not released; go on with \`${nextCommand(last)}\``,
      );
    return guarded(workspace, { via: 'cli' }, async (observation) => {
      // A claim that names this storage and no session under way is what a killed start or release left.
      if (claimOn(workspace.root)?.storage !== store.storage) refuseIfClaimed(workspace.root);
      const now = Date.now();
      const blank: ManagedSession = {
        version: 1,
        id: `ses_${String(sessions.length + 1).padStart(6, '0')}_${randomHex(12)}`,
        project: workspace.root,
        revision: 0,
        status: 'queued',
        profile,
        consent: { ref: profile.consentRef, confirmed_at: timestamp(now) },
        ...readyTask(observation),
        turns_used: 0,
        requests: { [requestId]: asked },
        events: [],
      };
      const session = changed(blank, 'session.started', {}, now, blank.task_id);
      claimProject(workspace.root, session.id, store.storage);
      await store.save(session);
      return { session };
    });
  });
}

export async function controlSession(
  { workspace, store }: SessionSite,
  control: Control,
  requestId: string,
  expectedRevision: number,
): Promise<Answer> {
  let repeated = false;
  const session = await store.update(async (before) => {
    repeated = isRepeat(before, requestId, controlRequest(control, expectedRevision));
    if (repeated) return before;
    const after = controlled(before, control, requestId, expectedRevision, Date.now());
    if (after.status === 'queued') await boundWork(workspace, before);
    return after;
  });
  // The keeper obeys this file even if the process that ran the turn is dead.
  if (isExecuting(session) && session.status !== 'running') writeFileSync(store.execution(session).stop, '');
  return { session, repeated };
}

/** Frees a project whose session's records are gone from the storage that its claim names. Tells whether it was one. */
export async function releaseLostSession({ workspace: { root }, store }: SessionSite): Promise<boolean> {
  const isLost = () => {
    const claim = claimOn(root);
    return claim?.storage === store.storage && !store.all().some(({ id }) => id === claim.session);
  };
  if (!isLost()) return false;
  await store.locked(async () => isLost() && releaseProject(root));
  return true;
}

export async function releaseSession({ workspace, store }: SessionSite): Promise<Answer> {
  const session = await store.update((before) => {
    if (before.released) return before;
    requireStatus(before, 'release', ['stopped', 'recorded']);
    return changed(before, 'session.released', { released: true }, Date.now());
  });
  if (claimOn(workspace.root)?.session === session.id) releaseProject(workspace.root);
  return { session };
}

/** Looks at what a crashed turn has left, and with that look's digest settles it as failed. It signals nothing, and sends no prompt. */
export async function recoverSession(site: TurnSite, digest: string | undefined) {
  const { store } = site;
  let inspection = {
    inspection_digest: '',
    blocked: false,
    live: [] as { pid: number; command: string }[],
    unknown: [] as string[],
  };
  const session = await store.update(async (before) => {
    requireStatus(before, 'recover', ['running', 'pausing', 'stopping', 'uncertain']);
    if (isExecuting(before) && !leaseHasExpired(store, before))
      throw precondition(
        `the lease lasts until ${store.leaseEnd(before)}, so the turn may be in good hands; wait until it has expired`,
      );
    const { live, unknown } = survivorsOf(store.execution(before).folder);
    const runner = lockHolder(store.runnerLock);
    if (runner !== undefined) unknown.push(`its runner, ${runner}, is alive and silent`);
    const left = describeSurvivors({ live, unknown });
    inspection = { inspection_digest: inspectionDigest(before), blocked: left.length > 0, live, unknown };
    if (digest === undefined) return before;
    if (digest !== inspection.inspection_digest)
      throw precondition(
        'that inspection digest is wrong or stale; run `foundry session recover` without one, and read what it finds',
      );
    if (left.length > 0)
      throw precondition(`recovery is blocked by ${listSome(left)}; end that, and run this again`);
    // A keeper that is still starting must find that it may not launch.
    writeFileSync(store.execution(before).stop, '');
    if (isExecuting(before)) await recordAbandonedTurn(site, before);
    return changed(
      before,
      'execution.reconciled',
      { status: 'failed', failure: 'the turn was cut short' },
      Date.now(),
    );
  });
  return { session, ...inspection };
}
