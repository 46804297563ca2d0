import { argvOf, type Command, commandText } from '#domain/gates/gate';
import { outputTail, TAIL_BYTES_PER_STREAM } from '#domain/gates/output';
import { allowedEnvironment } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { oneLine } from '#domain/text';
import { readTail } from '#stores/files/lines';
import type { Worktree } from '../git/worktree';
import type { SessionFiles } from '../processes/session-folder';
import { runRepeatable, type Supervision } from '../processes/supervision';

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
  deadlineMs: number;
}

export function tailOf(supervision: Supervision, { stdout, stderr }: SessionFiles): string {
  const tail = (path: string) => supervision.redact(readTail(path, TAIL_BYTES_PER_STREAM));
  return outputTail(tail(stdout), tail(stderr));
}

/** Runs a project's setup commands in order, up to the first that fails. */
export async function runSetup(
  supervision: Supervision,
  request: SetupRequest,
): Promise<SetupFailure | undefined> {
  const { name, worktree, commit, commands, deadlineMs } = request;
  if (commands.length === 0) return undefined;
  for (const [index, command] of commands.entries()) {
    const launch = {
      argv: argvOf(command),
      cwd: worktree.path,
      env: allowedEnvironment(supervision.env),
      deadline_ms: deadlineMs,
    };
    const { exit, files } = await runRepeatable(supervision, `${name}-${index}`, launch);
    if (succeeded(exit)) continue;
    const output = tailOf(supervision, files);
    const lastWords = oneLine(output.split('\n').slice(-3).join(' '), 300);
    const detail = `setup command \`${commandText(command)}\` ${describeExit(exit, launch)}`;
    return { detail: lastWords ? `${detail}: ${lastWords}` : detail, output };
  }
  // What setup did to the tree is not the agent's work, and must not land as if it were.
  await supervision.step(`${name}-tidy`, async () => {
    await worktree.checkOut(commit);
    await worktree.noteLeftovers();
  });
  return undefined;
}
