import { type Environment, gitEnvironment } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { readTail } from '#stores/files/lines';
import { runRepeatable, type Supervision } from '../processes/supervision';
import { type Git, gitComplaint } from './git';

interface GitSession {
  git: Git;
  args: readonly string[];
  deadlineMs: number;
  env?: Environment;
  stdin?: string;
}

/** Runs a git command that may take long, or starts a program of the owner's, under a keeper. */
export async function runGitSession(
  supervision: Supervision,
  name: string,
  { git, args, deadlineMs, env, stdin }: GitSession,
): Promise<{ output: string; failure?: string }> {
  const launch = {
    argv: git.argv(args),
    cwd: git.folder,
    env: { ...gitEnvironment(supervision.env), ...git.env, ...env },
    stdin,
    deadline_ms: deadlineMs,
  };
  const { exit, files } = await runRepeatable(supervision, name, launch);
  const output = readTail(files.stdout, 4096).trim();
  if (succeeded(exit)) return { output };
  const stderr = supervision.redact(readTail(files.stderr, 4096));
  const complaint = gitComplaint({ code: null, timedOut: false, stdout: Buffer.from(output), stderr });
  return { output, failure: (exit.ending === 'exited' && complaint) || `git ${describeExit(exit, launch)}` };
}
