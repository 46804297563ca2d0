import type { SessionOutcome } from '../agents/session';
import { precondition } from '../errors';
import { type Binding, hashOf } from '../scoped/artifacts';
import { timestamp } from '../time';
import type { Profile } from './profile';

export const LEASE_MS = 5000;
export const CONTROLS = ['pause', 'stop', 'resume', 'retry'] as const;
export type Control = (typeof CONTROLS)[number];

export type SessionStatus =
  | 'queued'
  | 'running'
  | 'pausing'
  | 'paused'
  | 'stopping'
  | 'stopped'
  | 'candidate'
  | 'verified'
  | 'failed'
  | 'uncertain'
  | 'recorded';

export interface SessionEvent {
  cursor: number;
  at: string;
  type: string;
  status: SessionStatus;
  revision: number;
  detail?: string;
}

/** One approved Builder task, in the hands of an agent that Foundry launches. */
export interface ManagedSession {
  version: 1;
  id: string;
  project: string;
  /** Goes up with every change. */
  revision: number;
  status: SessionStatus;
  profile: Profile;
  consent: { ref: string; confirmed_at: string };
  run_id: string;
  task_id: string;
  /** What was approved when it began. */
  binding: Binding;
  /** Executions that were launched. Each has a folder under its number. */
  turns_used: number;
  /** Why the last turn or check failed, which the next turn is told. */
  failure?: string;
  receipt?: string;
  released?: true;
  /** What each request id asked for. */
  requests: Record<string, string>;
  events: SessionEvent[];
}

/** Every change goes through here, so that it has a revision and an event. */
export function changed(
  session: ManagedSession,
  type: string,
  changes: Partial<ManagedSession>,
  now: number,
  detail?: string,
): ManagedSession {
  const next = { ...session, ...changes, revision: session.revision + 1 };
  const { status, revision, events } = next;
  return {
    ...next,
    events: [...events, { cursor: events.length + 1, at: timestamp(now), type, status, revision, detail }],
  };
}

/** Its processes may be alive. */
export const isExecuting = ({ status }: ManagedSession) =>
  ['running', 'pausing', 'stopping'].includes(status);

const NEXT: Record<SessionStatus, string> = {
  queued: 'run --profile FILE',
  running: 'status',
  pausing: 'status',
  stopping: 'status',
  paused: 'resume',
  stopped: 'release',
  candidate: 'verify',
  verified: 'record',
  failed: 'retry',
  uncertain: 'recover',
  recorded: 'release',
};

const hasTurnsLeft = ({ turns_used, profile }: ManagedSession) => turns_used < profile.maxTurns;

export function nextCommand(session: ManagedSession, deserted = false): string | undefined {
  if (session.released) return undefined;
  const usual = deserted ? 'recover' : NEXT[session.status];
  return `foundry session ${['resume', 'retry'].includes(usual) && !hasTurnsLeft(session) ? 'stop' : usual}`;
}

export function requireStatus(
  session: ManagedSession,
  action: string,
  allowed: readonly SessionStatus[],
): void {
  if (session.released)
    throw precondition('the session is released; begin another with `foundry session start`');
  if (!allowed.includes(session.status))
    throw precondition(
      `${action} needs a session that is ${allowed.join(' or ')}, and this one is ${session.status}; go on with \`${nextCommand(session)}\``,
    );
}

/** Whether this request has been carried out already. An id that asked for something else is refused. */
export function isRepeat({ requests }: ManagedSession, requestId: string, asked: string): boolean {
  const earlier = requests[requestId];
  if (earlier === undefined || earlier === asked) return earlier !== undefined;
  throw precondition(`the request id ${requestId} was used for another request (${earlier}); give a new one`);
}

const TRANSITIONS: Record<Control, Partial<Record<SessionStatus, SessionStatus>>> = {
  pause: { queued: 'paused', running: 'pausing' },
  stop: {
    queued: 'stopped',
    running: 'stopping',
    pausing: 'stopping',
    paused: 'stopped',
    candidate: 'stopped',
    verified: 'stopped',
    failed: 'stopped',
  },
  resume: { paused: 'queued' },
  retry: { failed: 'queued' },
};

export const controlRequest = (control: Control, expectedRevision: number) =>
  `${control} at revision ${expectedRevision}`;

export function controlled(
  session: ManagedSession,
  control: Control,
  requestId: string,
  expectedRevision: number,
  now: number,
) {
  if (expectedRevision !== session.revision)
    throw precondition(
      `the revision ${expectedRevision} is stale: the session is ${session.status} at revision ${session.revision}; decide again from that`,
    );
  requireStatus(session, control, Object.keys(TRANSITIONS[control]) as SessionStatus[]);
  const status = TRANSITIONS[control][session.status];
  if (status === 'queued' && !hasTurnsLeft(session))
    throw precondition(
      `the profile's maxTurns of ${session.profile.maxTurns} is used up; stop and release the session`,
    );
  const requests = { ...session.requests, [requestId]: controlRequest(control, expectedRevision) };
  return changed(session, `${control}.accepted`, { status, requests }, now);
}

/** Only a turn whose processes are known to have ended is paused, stopped or a candidate. */
export function afterExecution(
  session: ManagedSession,
  outcome: Pick<SessionOutcome, 'failure' | 'uncertain'>,
  survivors: readonly string[],
  now: number,
) {
  const doubt =
    survivors[0] ??
    outcome.uncertain ??
    (outcome.failure?.kind === 'lost' ? outcome.failure.message : undefined);
  if (doubt !== undefined)
    return changed(session, 'execution.uncertain', { status: 'uncertain', failure: doubt }, now, doubt);
  // A last turn that finished as the pause came could never be resumed, and its work would be stranded.
  const outranThePause = session.status === 'pausing' && !outcome.failure && !hasTurnsLeft(session);
  if (session.status !== 'running' && !outranThePause) {
    const status = session.status === 'pausing' ? 'paused' : 'stopped';
    return changed(session, `execution.${status}`, { status }, now);
  }
  const failure = outcome.failure?.message;
  return failure === undefined
    ? changed(session, 'execution.finished', { status: 'candidate', failure }, now)
    : changed(session, 'execution.failed', { status: 'failed', failure }, now, failure);
}

/** Names one launch, so that an inspection of another cannot reconcile it. */
export const inspectionDigest = ({ id, turns_used, revision }: ManagedSession) =>
  hashOf([id, turns_used, revision]);
