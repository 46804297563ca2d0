import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Resumption } from '#domain/agents/adapter';
import { commandReport } from '#domain/agents/adapters/command';
import { ADAPTERS } from '#domain/agents/adapters/index';
import type { PriceBook } from '#domain/agents/cost';
import type { AgentRole, Provider } from '#domain/agents/provider';
import { concludeSession, type SessionOutcome } from '#domain/agents/session';
import { recentWake } from '#stores/awake-clock';
import { sizeOf } from '#stores/files/atomic';
import { readTail } from '#stores/files/lines';
import type { Git } from '../git/git';
import { type Launch, runSession } from '../processes/runner';
import { sessionFiles } from '../processes/session-folder';
import type { Supervision } from '../processes/supervision';
import { agentGitEnvironment, providerEnvironment } from './agent-environment';
import { Transcript } from './transcript';

const COMMAND_LINGER_MS = 10_000;
const LONGEST_ANSWER_BYTES = 128 * 1024;

export interface AgentRequest extends AgentRole {
  provider: Provider;
  executable: string;
  prompt: string;
  /** The working tree. */
  git: Git;
  workItem: string;
  deadlineMs: number;
  transcriptPath: string;
  prices: PriceBook;
  resume?: Resumption;
}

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
  const lingerMs = provider.kind === 'command' ? COMMAND_LINGER_MS : ADAPTERS[provider.kind].lingerMs;
  const launch = await launchOf(supervision, request, resultPath);

  const reportSoFar = (exited: boolean) =>
    transcript?.report ??
    commandReport({
      model,
      stdout: readTail(transcriptPath, LONGEST_ANSWER_BYTES),
      resultFile: readTail(resultPath, LONGEST_ANSWER_BYTES),
      exited,
    });

  let output = { bytes: 0, at: 0 };
  const exit = await runSession(folder, launch, (awakeMs) => {
    supervision.checkpoint();
    transcript?.advance(false);
    const bytes = sizeOf(transcriptPath) + (transcript ? 0 : sizeOf(files.stderr) + sizeOf(resultPath));
    if (bytes !== output.bytes) output = { bytes, at: awakeMs };
    // It has answered and only fails to leave, which should not hold a slot until the idle limit.
    if (awakeMs - output.at > lingerMs && reportSoFar(false).finished) writeFileSync(files.dismiss, '');
  });

  transcript?.advance(true);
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

async function launchOf(
  supervision: Supervision,
  request: AgentRequest,
  resultPath: string,
): Promise<Launch> {
  const { provider, access, resume, git } = request;
  const model = provider.models[request.tier];
  const effort = provider.effort[request.effort];
  const args =
    provider.kind === 'command'
      ? provider.args
      : ADAPTERS[provider.kind].args({ model, effort, access, extraArgs: provider.args, resume });
  return {
    argv: [request.executable, ...provider.command.slice(1), ...args],
    cwd: git.folder,
    env: {
      ...providerEnvironment(provider, access, supervision.env),
      ...(await agentGitEnvironment(git)),
      ...(provider.kind === 'command' && {
        FOUNDRY_RESULT_FILE: resultPath,
        FOUNDRY_MODEL: model,
        FOUNDRY_EFFORT: effort,
      }),
      FOUNDRY_ROLE: request.role,
      FOUNDRY_ACCESS: access,
      FOUNDRY_WORK_ITEM: request.workItem,
      TRACEPARENT: supervision.traceParent,
    },
    stdin: request.prompt,
    stdoutPath: request.transcriptPath,
    stopFile: supervision.stopFile,
    deadline_ms: request.deadlineMs,
    idle_ms: provider.idle_secs * 1000,
  };
}
