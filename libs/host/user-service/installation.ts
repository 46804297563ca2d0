import { lstatSync, readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, precondition } from '#domain/errors';
import { oneLine, shellWord } from '#domain/text';
import { isWrittenByFoundry } from '#domain/user-service/definition';
import type { Command, ManagedService } from '#domain/user-service/manager';
import { awakeLimit } from '#stores/awake-clock';
import { replaceFile } from '#stores/files/atomic';
import { capture } from '../processes/capture';

/** Longer than the manager itself waits for Foundry to stop. */
const MANAGER_WAIT_MS = 90_000;

export interface Installation {
  file: 'created' | 'updated' | 'unchanged' | 'removed' | 'absent';
  /** Why the manager could not be asked. */
  unreachable?: string;
  /** What is then left for the owner to run. */
  commands: Command[];
}

export const commandLine = (command: Command) => command.map(shellWord).join(' ');

/** Why the command failed; nothing if it succeeded. */
async function failureOf(command: Command): Promise<string | undefined> {
  try {
    const { code, stderr, timedOut } = await capture(command, {
      env: process.env,
      timeoutMs: MANAGER_WAIT_MS,
    });
    if (code === 0) return undefined;
    return timedOut ? 'it timed out' : oneLine(stderr, 300) || `it exited with code ${code}`;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return `${command[0]} was not found`;
    throw error;
  }
}

const succeeds = async (command: Command) => (await failureOf(command)) === undefined;

async function runAll(commands: readonly Command[]): Promise<void> {
  for (const command of commands) {
    const failure = await failureOf(command);
    if (failure !== undefined)
      throw precondition(`\`${commandLine(command)}\` failed (${failure}); correct that, and run this again`);
  }
}

/** The service's file as Foundry last wrote it. Anything else in its place is refused, a link included. */
export function installedText({ path }: ManagedService): string | undefined {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (entry === undefined) return undefined;
  const text = entry.isFile() ? readFileSync(path, 'utf8') : '';
  if (isWrittenByFoundry(text)) return text;
  throw precondition(`${path} was not written by Foundry, and is left as it is; move it away first`);
}

/** launchd answers before the service has gone, and refuses to load it again until then. */
async function unload(service: ManagedService): Promise<void> {
  if (!(await succeeds(service.isLoaded))) return;
  const failure = await failureOf(service.stop);
  const waitedEnough = awakeLimit(failure === undefined || /in progress/.test(failure) ? MANAGER_WAIT_MS : 0);
  while (await succeeds(service.isLoaded)) {
    if (waitedEnough())
      throw precondition(
        `${service.name} has not stopped (${failure ?? 'it timed out'}); run \`${commandLine(service.stop)}\`, then this again`,
      );
    await sleep(100);
  }
}

export async function installService(service: ManagedService): Promise<Installation> {
  const earlier = installedText(service);
  const file = earlier === undefined ? 'created' : earlier === service.text ? 'unchanged' : 'updated';
  const unreachable = await failureOf(service.probe);
  // Before the file changes, so that an install which is cut short restarts the service when it is repeated.
  if (unreachable === undefined && file === 'updated') await unload(service);
  if (file !== 'unchanged') replaceFile(service.path, service.text);
  if (unreachable !== undefined) {
    const stop = file === 'updated' ? [service.stop] : [];
    return { file, unreachable, commands: [...stop, ...service.activate({ loaded: false })] };
  }
  await runAll(service.activate({ loaded: await succeeds(service.isLoaded) }));
  return { file, commands: [] };
}

export async function removeService(service: ManagedService): Promise<Installation> {
  if (installedText(service) === undefined) return { file: 'absent', commands: [] };
  const unreachable = await failureOf(service.probe);
  if (unreachable !== undefined) {
    rmSync(service.path);
    return { file: 'removed', unreachable, commands: [service.stop, ...service.afterRemoval] };
  }
  await runAll(service.beforeRemoval);
  await unload(service);
  rmSync(service.path);
  await runAll(service.afterRemoval);
  return { file: 'removed', commands: [] };
}
