import { mkdirSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { allowedEnvironment, type Environment } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { deleteTree } from '../deletion';
import { cannotStart, findSandboxTools, NAMESPACES } from './confinement';
import { runInSandbox } from './sandboxed-place';

const DEADLINE_MS = 60_000;

/** Runs an empty program as a check would be run, and throws if it cannot. */
export async function trySandbox(env: Environment): Promise<void> {
  const { bash } = findSandboxTools(env);
  const folder = await mkdtemp(join(tmpdir(), 'foundry-trial-'));
  try {
    const files = join(folder, 'files');
    mkdirSync(files);
    const sandbox = { access: {}, work: { files }, read: [], hidden: [], kept: join(folder, 'kept') };
    const launch = {
      argv: [bash, '-c', ':'],
      cwd: files,
      env: allowedEnvironment(env),
      deadline_ms: DEADLINE_MS,
    };
    const exit = await runInSandbox(sandbox, join(folder, 'session'), launch, () => {});
    if (!succeeded(exit)) throw cannotStart(`a program in it ${describeExit(exit, launch)}`, NAMESPACES);
  } finally {
    await deleteTree(folder);
  }
}
