import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandReport } from '#domain/agents/adapters/command';
import { ADAPTERS } from '#domain/agents/adapters/index';
import { MOST_OUTPUT_BYTES } from '#domain/agents/adapters/jsonl';
import { isCli } from '#domain/agents/provider';
import { concludeSession, type SessionOutcome } from '#domain/agents/session';
import { recentWake } from '#stores/awake-clock';
import { sizeOf } from '#stores/files/atomic';
import { readTail } from '#stores/files/lines';
import { sessionFiles } from '../processes/session-folder';
import type { Supervision } from '../processes/supervision';
import { type AgentRequest, launchOf } from './agent-launch';
import { Transcript } from './transcript';

const COMMAND_LINGER_MS = 10_000;
const LONGEST_ANSWER_BYTES = 128 * 1024;

/** Runs one agent session, at most once for each name, and says how it went. */
export async function runAgent(
  supervision: Supervision,
  name: string,
  request: AgentRequest,
): Promise<SessionOutcome> {
  const { provider, transcriptPath, resume, prices } = request;
  const folder = supervision.sessionFolder(name);
  const files = sessionFiles(folder);
  const resultPath = join(folder, 'result.json');
  const model = provider.models[request.tier] || provider.name;
  const transcript =
    provider.kind === 'command' ? undefined : new Transcript(transcriptPath, provider.kind, model, resume);
  const lingerMs = isCli(provider.kind) ? ADAPTERS[provider.kind].lingerMs : COMMAND_LINGER_MS;
  const launch = launchOf(supervision, request, resultPath);

  const reportSoFar = (exited: boolean) =>
    transcript?.report ??
    commandReport({
      model,
      stdout: readTail(transcriptPath, LONGEST_ANSWER_BYTES),
      resultFile: readTail(resultPath, LONGEST_ANSWER_BYTES),
      exited,
    });

  /** Reads what is new, and says whether the agent has broken a limit. */
  const overstepped = (ended: boolean): boolean => {
    const report = transcript?.report;
    if (!report) return false;
    if (provider.kind === 'jsonl' && sizeOf(transcriptPath) + sizeOf(files.stderr) > MOST_OUTPUT_BYTES)
      report.breach ??= 'printed over 2 MiB';
    else transcript.advance(ended);
    const tooManySteps = (report.steps ?? 0) > (request.maxSteps ?? Number.POSITIVE_INFINITY);
    if (tooManySteps) report.error = { message: `it went past its limit of ${request.maxSteps} steps` };
    return tooManySteps || report.breach !== undefined;
  };

  let output = { bytes: 0, at: 0 };
  const exit = await request.place.run(folder, launch, (awakeMs) => {
    supervision.checkpoint();
    if (overstepped(false)) writeFileSync(files.dismiss, '');
    const bytes = sizeOf(transcriptPath) + (transcript ? 0 : sizeOf(files.stderr) + sizeOf(resultPath));
    if (bytes !== output.bytes) output = { bytes, at: awakeMs };
    // It has answered and only fails to leave, which should not hold a slot until the idle limit.
    if (awakeMs - output.at > lingerMs && reportSoFar(false).finished) writeFileSync(files.dismiss, '');
  });

  overstepped(true);
  const report = reportSoFar(exit.ending === 'exited');
  return concludeSession({
    provider,
    exit,
    limits: launch,
    report: {
      ...report,
      answer: supervision.redact(report.answer),
      error: report.error && { ...report.error, message: supervision.redact(report.error.message) },
    },
    stderr: supervision.redact(readTail(files.stderr, 4096)),
    prices,
    now: Date.now(),
    justWoke: recentWake() !== undefined,
  });
}
