// The keeper runs one process for a worker and outlives that worker if it must. See docs/architecture.md.
import { spawn } from 'node:child_process';
import { existsSync, openSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import { createFile } from '#stores/files/atomic';
import { lockFile, lockHolder } from '#stores/files/lock';
import { isDiskFull } from '../disk';
import { closeAbandoned } from './abandoned';
import { AwakeClock } from './awake-clock';
import { Family } from './family';
import { type Outputs, openOutputs } from './output-pipes';
import { markDescendants, thisMachine } from './process-table';
import { KEPT_ENVIRONMENT, readSessionFile, type SessionSpec, sessionFiles } from './session-folder';
import { launchWitnessed, type Outcome, obstacleToLaunch } from './witness';

const WATCH_EVERY_MS = 100;
const SURVEY_EVERY_MS = 500;
const SIGNAL_WAIT_MS = 50;

const [, program = '', folder = '', duty] = process.argv;
const files = sessionFiles(folder);
const clock = new AwakeClock();
let askedToStop = false;
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
  process.on(signal, () => {
    askedToStop = true;
  });
}

let diskFilled = false;
function noteFullDisk(spec: SessionSpec): void {
  diskFilled ||= [spec.cwd, folder].some(isDiskFull);
}

const stopRequested = (spec: SessionSpec) => spec.stop_file !== undefined && existsSync(spec.stop_file);

/** A shell that clears up if this keeper is killed, since there may be no worker on this machine to do it. */
function postGuard() {
  return spawn(
    '/bin/sh',
    ['-c', 'read _; exec "$@"', 'foundry-guard', process.execPath, program, folder, 'close'],
    {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: {},
    },
  ).on('error', () => {});
}

async function keep(spec: SessionSpec): Promise<Outcome> {
  if (stopRequested(spec)) return { ending: 'stopped' };
  const env = { ...(JSON.parse(process.env[KEPT_ENVIRONMENT] ?? '{}') as Environment), [spec.marker]: '1' };
  const alive = await lockFile(files.alive);
  const outputs = openOutputs([spec.stdout, files.stderr], alive.fd);
  markDescendants(spec.marker);
  const family = Family.foundedNow(spec.marker);
  let outcome: Outcome = { ending: 'unlaunchable', error: obstacleToLaunch(spec, env) };
  try {
    if (outcome.error !== undefined) return outcome;
    const stdio = [openSync(files.stdin, 'r'), ...outputs.fds, alive.fd];
    const { witness, exited } = launchWitnessed(spec, files, env, stdio);
    if (witness.pid !== undefined) family.adopt(witness.pid);
    outcome = await Promise.race([exited, watch(spec, family, outputs)]);
    noteFullDisk(spec);
    // A shutdown signals every process, and the child's death may be heard of first.
    if (outcome.exit_code) await sleep(SIGNAL_WAIT_MS);
  } finally {
    await family.end();
    await outputs.drained();
  }
  const troubled = askedToStop || diskFilled;
  // Such a failure says nothing about the work, and neither does an answer that could not be saved.
  const spoilt = outcome.ending === 'exited' && (outputs.failed() || (outcome.exit_code !== 0 && troubled));
  return spoilt ? { ending: 'lost' } : outcome;
}

/** Resolves when the process has to be ended. */
async function watch(spec: SessionSpec, family: Family, outputs: Outputs): Promise<Outcome> {
  let output = { signature: '', at: 0 };
  let surveyAt = 0;
  for (;;) {
    const now = clock.elapsedMs();
    if (now >= surveyAt) {
      family.survey({ byMarker: false });
      saveRoster(family);
      noteFullDisk(spec);
      surveyAt = now + SURVEY_EVERY_MS;
    }
    const signature = [spec.stdout, files.stderr]
      .map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs)
      .join();
    if (signature !== output.signature) output = { signature, at: now };
    if (stopRequested(spec)) return { ending: 'stopped' };
    // A signal means that the machine is going down, not that the owner wants the work ended.
    if (askedToStop || outputs.failed()) return { ending: 'lost' };
    if (existsSync(files.dismiss)) return { ending: 'dismissed' };
    if (now >= spec.deadline_ms) return { ending: 'deadline' };
    if (spec.idle_ms !== undefined && now - output.at >= spec.idle_ms) return { ending: 'idle' };
    await sleep(WATCH_EVERY_MS);
  }
}

let savedRoster = '';

/** Lets another find the family if this keeper is killed. */
function saveRoster({ roster }: Family): void {
  const text = JSON.stringify(roster);
  try {
    if (text !== savedRoster) writeFileSync(files.roster, text);
    savedRoster = text;
  } catch {
    // On a full disk the marker still finds them, and the deadline must still be kept.
  }
}

async function recordExit(spec: SessionSpec, outcome: Outcome): Promise<void> {
  const text = JSON.stringify({ ...outcome, duration_ms: clock.elapsedMs() });
  // A lost session is run again as soon as this is written, which on a full disk would only be lost again.
  while (outcome.ending === 'lost' && isDiskFull(spec.cwd) && !askedToStop && !stopRequested(spec))
    await sleep(WATCH_EVERY_MS);
  for (;;) {
    try {
      createFile(files.exit, text);
      return;
    } catch (error) {
      // Giving up would make a finished session look lost, and it would be paid for again.
      if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
      await sleep(1000);
    }
  }
}

const failureOf = (error: unknown): Outcome =>
  hasCode(error, 'ENOSPC', 'EDQUOT', 'UNAVAILABLE')
    ? { ending: 'lost' }
    : { ending: 'unlaunchable', error: messageOf(error) };

async function launchOnce(spec: SessionSpec): Promise<void> {
  await lockFile(files.lock, { waitMs: 1000, holder: String(process.pid) });
  const start = { at: new Date().toISOString(), machine: thisMachine() };
  // However many keepers are started for a session, only the one that creates this file launches.
  if (!createFile(files.started, JSON.stringify(start))) return;
  const guard = postGuard();
  await recordExit(spec, await keep(spec).catch(failureOf));
  guard.kill('SIGKILL');
}

async function clearUp(spec: SessionSpec): Promise<void> {
  // The guard's pipe closes a moment before the keeper's lock ends.
  while (lockHolder(files.lock) !== undefined) await sleep(10);
  await closeAbandoned(files, spec, existsSync(files.overdue) ? 'deadline' : 'lost');
}

const session = readSessionFile<SessionSpec>(files.spec);
if (session) void (duty === 'close' ? clearUp : launchOnce)(session).then(() => process.exit(0));
