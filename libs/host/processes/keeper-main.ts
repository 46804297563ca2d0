// The keeper runs one process for a worker and outlives that worker if it must. See docs/architecture.md.
import { spawn } from 'node:child_process';
import { existsSync, openSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import type { ProcessExit } from '#domain/processes/exit';
import { createFile } from '#stores/files/atomic';
import { lockFile } from '#stores/files/lock';
import { AwakeClock } from './awake-clock';
import { Family } from './family';
import { openOutputs } from './output-pipes';
import { markDescendants } from './process-table';
import { KEPT_ENVIRONMENT, readSessionFile, type SessionSpec, sessionFiles } from './session-folder';

const WATCH_EVERY_MS = 100;
const SURVEY_EVERY_MS = 500;
const SIGNAL_WAIT_MS = 50;

type Outcome = Omit<ProcessExit, 'duration_ms'>;

const files = sessionFiles(process.argv[2] ?? '');
const clock = new AwakeClock();
let askedToStop = false;
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
  process.on(signal, () => {
    askedToStop = true;
  });
}

const stopRequested = (spec: SessionSpec) => spec.stop_file !== undefined && existsSync(spec.stop_file);

async function keep(spec: SessionSpec): Promise<Outcome> {
  if (stopRequested(spec)) return { ending: 'stopped' };
  const outputs = openOutputs([spec.stdout, files.stderr]);
  const stdio = [openSync(files.stdin, 'r'), ...outputs.fds];
  markDescendants(spec.marker);
  const [program = '', ...args] = spec.argv;
  const env = { ...(JSON.parse(process.env[KEPT_ENVIRONMENT] ?? '{}') as Environment), [spec.marker]: '1' };

  const child = spawn(program, args, { cwd: spec.cwd, env, stdio, detached: true });
  const exited = new Promise<Outcome>((resolve) => {
    child.on('error', (error) => resolve({ ending: 'unlaunchable', error: error.message }));
    child.on('exit', (code, signal) =>
      resolve({ ending: 'exited', exit_code: code ?? undefined, signal: signal ?? undefined }),
    );
  });
  const family = new Family(spec.marker);
  if (child.pid !== undefined) family.adopt(child.pid);
  try {
    const outcome = await Promise.race([exited, watch(spec, family)]);
    if (outcome.ending !== 'exited' || outcome.exit_code === 0) return outcome;
    // A shutdown signals every process, and the child's death may be heard of first.
    await sleep(SIGNAL_WAIT_MS);
    return askedToStop ? { ending: 'lost' } : outcome;
  } finally {
    await family.end();
    await outputs.drained();
  }
}

/** Resolves when the process has to be ended. */
async function watch(spec: SessionSpec, family: Family): Promise<Outcome> {
  let output = { signature: '', at: 0 };
  let surveyAt = 0;
  for (;;) {
    const now = clock.elapsedMs();
    if (now >= surveyAt) {
      family.survey({ byMarker: false });
      saveRoster(family);
      surveyAt = now + SURVEY_EVERY_MS;
    }
    const signature = [spec.stdout, files.stderr]
      .map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs)
      .join();
    if (signature !== output.signature) output = { signature, at: now };
    if (stopRequested(spec)) return { ending: 'stopped' };
    // A signal means that the machine is going down, not that the owner wants the work ended.
    if (askedToStop) return { ending: 'lost' };
    if (existsSync(files.dismiss)) return { ending: 'dismissed' };
    if (now >= spec.deadline_ms) return { ending: 'deadline' };
    if (spec.idle_ms !== undefined && now - output.at >= spec.idle_ms) return { ending: 'idle' };
    await sleep(WATCH_EVERY_MS);
  }
}

let savedRoster = '';

/** Lets a worker find the family if this keeper is killed. */
function saveRoster({ roster }: Family): void {
  const text = JSON.stringify(roster);
  try {
    if (text !== savedRoster) writeFileSync(files.roster, text);
    savedRoster = text;
  } catch {
    // On a full disk the marker still finds them, and the deadline must still be kept.
  }
}

async function recordExit(outcome: Outcome): Promise<void> {
  const text = JSON.stringify({ ...outcome, duration_ms: clock.elapsedMs() });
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

await lockFile(files.lock, { waitMs: 1000, holder: String(process.pid) });
const spec = readSessionFile<SessionSpec>(files.spec);
// However many keepers are started for a session, only the one that creates this file launches.
if (spec && createFile(files.started, new Date().toISOString())) {
  await recordExit(
    await keep(spec).catch((error): Outcome => ({ ending: 'unlaunchable', error: messageOf(error) })),
  );
}
process.exit(0);
