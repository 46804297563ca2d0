import { normalize } from 'node:path';
import { hasCode, messageOf, precondition } from '#domain/errors';
import { argvOf, type Command, commandText } from '#domain/gates/gate';
import { outputTail, TAIL_BYTES_PER_STREAM } from '#domain/gates/output';
import { allowedEnvironment, NO_PROMPTS } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { oneLine } from '#domain/text';
import { readTail } from '#stores/files/lines';
import type { Worktree } from '../git/worktree';
import { within } from '../processes/fence';
import type { SessionFiles } from '../processes/session-folder';
import { runRepeatable, type Supervision } from '../processes/supervision';
import { isolateConfig, shareConfig } from '../worktrees/private-config';

export interface SetupFailure {
  detail: string;
  output: string;
}

interface SetupRequest {
  /** Tells this setup's steps from those of another in the same block. */
  name: string;
  worktree: Worktree;
  commit: string;
  commands: readonly Command[];
  /** The owner's checkout, and the ignored files to take from it. */
  source: string;
  copy: readonly string[];
  deadlineMs: number;
}

export function tailOf(supervision: Supervision, { stdout, stderr }: SessionFiles): string {
  const tail = (path: string) => supervision.redact(readTail(path, TAIL_BYTES_PER_STREAM));
  return outputTail(tail(stdout), tail(stderr));
}

/** A worktree that lacks something which only its owner can provide has failed its setup. */
export function asSetupFailure(error: unknown): SetupFailure {
  if (!hasCode(error, 'FAILED_PRECONDITION')) throw error;
  return { detail: messageOf(error), output: '' };
}

/** Supplies the files of `copy`, and then runs a project's setup commands in order, up to the first that fails. */
export async function runSetup(
  supervision: Supervision,
  request: SetupRequest,
): Promise<SetupFailure | undefined> {
  const { name, worktree, commit, commands, copy } = request;
  if (commands.length === 0 && copy.length === 0) return undefined;
  const failure =
    (await supervision.step(`${name}-copy`, () => supply(request).then(() => undefined, asSetupFailure))) ??
    (await runIsolated(supervision, request));
  if (failure) return failure;
  // What setup did to the tree is not the agent's work, and must not land as if it were.
  await supervision.step(`${name}-tidy`, async () => {
    await worktree.checkOut(commit);
    await worktree.noteLeftovers();
  });
  return undefined;
}

async function supply({ worktree, source, copy, commit }: SetupRequest): Promise<void> {
  if (copy.length === 0) return;
  // A submodule's work is kept by its own git, which knows nothing of what must stay out of commits.
  for (const submodule of (await worktree.gitlinks()).keys()) {
    const inside = copy.find((path) => normalize(path).startsWith(`${submodule}/`));
    if (inside) throw precondition(`${inside} is inside the submodule ${submodule}; take it out of "copy"`);
  }
  const [tracked] = await worktree.git.list([
    'ls-files',
    '-z',
    '--',
    ...copy.map((path) => `:(literal)${path}`),
  ]);
  if (tracked)
    throw precondition(`git tracks ${tracked}, so it cannot be copied; name only ignored files in "copy"`);
  await within(worktree.fence, () => worktree.supplies().deliver(source, copy, commit));
}

async function runIsolated(
  supervision: Supervision,
  request: SetupRequest,
): Promise<SetupFailure | undefined> {
  const { name, worktree, commands } = request;
  if (commands.length === 0) return undefined;
  await supervision.step(`${name}-isolated`, () => isolateConfig(worktree));
  const failure = await runCommands(supervision, request);
  await supervision.step(`${name}-shared`, () => shareConfig(worktree));
  return failure;
}

async function runCommands(
  supervision: Supervision,
  { name, worktree, commands, deadlineMs }: SetupRequest,
): Promise<SetupFailure | undefined> {
  for (const [index, command] of commands.entries()) {
    const launch = {
      argv: argvOf(command),
      cwd: worktree.path,
      env: { ...allowedEnvironment(supervision.env), ...NO_PROMPTS },
      deadline_ms: deadlineMs,
    };
    const { exit, files } = await runRepeatable(supervision, `${name}-${index}`, launch);
    if (succeeded(exit)) continue;
    const output = tailOf(supervision, files);
    const lastWords = oneLine(output.split('\n').slice(-3).join(' '), 300);
    const detail = `setup command \`${commandText(command)}\` ${describeExit(exit, launch)}`;
    return { detail: lastWords ? `${detail}: ${lastWords}` : detail, output };
  }
  return undefined;
}
