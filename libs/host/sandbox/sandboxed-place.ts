import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { hasCode, messageOf } from '#domain/errors';
import { type ProcessExit, succeeded } from '#domain/processes/exit';
import { accessTo, mergeAccess, type SandboxAccess, unlessEmpty } from '#domain/sandbox/access';
import { addressesIn } from '#domain/sandbox/cli-files';
import { MOST_REFUSALS, pathsComplainedOf } from '#domain/sandbox/refusals';
import { MIRROR_SETTINGS, mirrorLines, registriesNamedIn } from '#domain/sandbox/registries';
import { cacheVariables } from '#domain/sandbox/toolchains';
import { oneLine } from '#domain/text';
import { createFile, tryReadJson } from '#stores/files/atomic';
import { readOrEmpty } from '#stores/files/if-possible';
import { readTail } from '#stores/files/lines';
import { deleteTree } from '../deletion';
import type { AgentNeeds } from '../processes/place';
import { type Launch, runSession } from '../processes/runner';
import { readSessionFile, type SessionFiles, sessionFiles } from '../processes/session-folder';
import { temporaryFolderOf } from '../processes/temporary-folder';
import { obstacleToLaunch } from '../processes/witness';
import { builtProgram, findOnPath } from '../programs';
import { findSandboxTools, programsOf } from './confinement';
import { isShown, mountsFor } from './mounts';
import type { ProcessPlan, SandboxReport } from './plan';

const COMPLAINTS_BYTES = 16 * 1024;

/** The sandbox around one workspace's processes. */
export interface Sandbox {
  access: SandboxAccess;
  work: { files: string; repository?: string };
  /** The parts of the work that may be written, if that is not all of it. */
  writable?: string[];
  read: string[];
  hidden: readonly string[];
  /** The project's folder for caches and conversations. */
  kept: string;
}

/** As `runSession`, in a sandbox. Its exit says what the sandbox refused. */
export async function runInSandbox(
  sandbox: Sandbox,
  folder: string,
  launch: Launch & { agent?: AgentNeeds },
  onTick: (awakeMs: number) => void,
): Promise<ProcessExit> {
  const [planFile, files] = [join(folder, 'sandbox.json'), sessionFiles(folder)];
  if (!existsSync(planFile) && !existsSync(files.exit)) {
    const error =
      obstacleToLaunch(launch, launch.env) ?? writePlan(planFile, () => planOf(sandbox, folder, launch));
    if (error) recordUnlaunchable(files, error);
  }
  // These two would act on the sandbox program, which is outside. The plan gives them to the process.
  const env = { ...launch.env, NODE_OPTIONS: undefined, NODE_EXTRA_CA_CERTS: undefined };
  const argv = [...builtProgram('sandbox'), planFile];
  const exit = await runSession(folder, { ...launch, argv, env, cwd: '/' }, onTick);

  const plan = readSessionFile<ProcessPlan>(planFile);
  if (!plan) return exit;
  await deleteTree(plan.scratch);
  const { refused = [], error } = (tryReadJson(plan.report) ?? {}) as Partial<SandboxReport>;
  if (error && exit.ending === 'exited') {
    const cause = oneLine(readTail(files.stderr, 300)) || error;
    return {
      ending: 'unlaunchable',
      error: `its sandbox did not start: ${cause}`,
      duration_ms: exit.duration_ms,
    };
  }
  const printed = succeeded(exit)
    ? []
    : [files.stdout, files.stderr].map((path) => readTail(path, COMPLAINTS_BYTES));
  return {
    ...exit,
    refused: unlessEmpty(mergeAccess(...refused.map(accessTo), refusedPaths(plan, printed.join('\n')))),
  };
}

function recordUnlaunchable({ stdout, stderr, exit }: SessionFiles, error: string): void {
  for (const log of [stdout, stderr]) createFile(log, '');
  createFile(exit, JSON.stringify({ ending: 'unlaunchable', error, duration_ms: 0 } satisfies ProcessExit));
}

/** Says why it could not. */
function writePlan(path: string, make: () => ProcessPlan): string | undefined {
  try {
    return void createFile(path, JSON.stringify(make()));
  } catch (error) {
    if (!hasCode(error, 'FAILED_PRECONDITION')) throw error;
    return messageOf(error);
  }
}

function planOf(sandbox: Sandbox, folder: string, launch: Launch & { agent?: AgentNeeds }): ProcessPlan {
  const { argv, cwd, env, agent } = launch;
  const { work, kept, writable = Object.values(work) } = sandbox;
  const tools = findSandboxTools(process.env);
  const scratch = temporaryFolderOf(folder);
  const readOnly = agent?.access === 'read_only';
  // A reviewer shares nothing with the agent and the checks, which could leave it instructions.
  const role = readOnly ? 'reviewer' : agent ? 'agent' : 'check';
  const [caches = '', shared = ''] = [role, readOnly ? role : 'shared'].map((name) =>
    join(kept, `${name}-caches`),
  );
  const folders = { copies: scratch, conversations: join(kept, `${role}-conversations`, agent?.kind ?? '') };
  const cli = agent?.cliFiles?.(folders);
  const own = [
    caches,
    shared,
    ...(cli ? [folders.conversations] : []),
    ...(agent ? [agent.resultFolder] : []),
  ];
  for (const path of own) mkdirSync(path, { recursive: true, mode: 0o700 });

  const settings = MIRROR_SETTINGS.map(({ file, variable }) => ({
    variable,
    text: mirrorLines(readOrEmpty(join(env.HOME ?? '/', file))),
    file: `~/${file}`,
  })).filter(({ text, file }) => text !== '' && !sandbox.access.read?.includes(file));
  const access = mergeAccess(
    sandbox.access,
    agent?.sandbox,
    cli,
    ...(cli?.settings ?? []).map(({ from, keys }) => (keys ? {} : addressesIn(readOrEmpty(from)))),
    ...settings.map(({ text }) => registriesNamedIn(text)),
  );
  const [program = ''] = argv;
  const mounts = mountsFor({
    env,
    // An agent may be a script that an interpreter is given.
    programs: [
      ...programsOf(tools),
      ...(agent ? [findOnPath(program, env.PATH) ?? program, ...argv] : []).filter(isAbsolute),
      // It relays to the servers.
      ...(launch.servers ? [process.execPath] : []),
    ],
    read: [
      ...sandbox.read,
      ...(access.read ?? []),
      ...(readOnly ? writable : []),
      // On Linux a read-only mount would cover the writable ones inside it, whose parent folders appear anyway.
      ...(readOnly || !tools.bwrap ? [work.files] : []),
    ],
    write: [...own, ...(access.write ?? []), ...(readOnly ? [] : writable)],
    hidden: sandbox.hidden,
  });
  const usesPnpm = ['pnpm-lock.yaml', 'pnpm-workspace.yaml'].some((name) =>
    existsSync(join(work.files, name)),
  );
  const { NODE_OPTIONS, NODE_EXTRA_CA_CERTS } = env;
  return {
    version: 1,
    tools,
    mounts,
    argv,
    cwd: realpathSync(cwd),
    variables: {
      ...cacheVariables({ own: realpathSync(caches), shared: realpathSync(shared) }, { usesPnpm }),
      NODE_OPTIONS,
      NODE_EXTRA_CA_CERTS,
    },
    sealed: tools.bwrap
      ? [realpathSync(work.files), dirname(realpathSync(work.files))].filter((path) => !isShown(mounts, path))
      : [],
    // A program may ask the proxy for a listed port, too.
    hosts: [
      ...(access.hosts ?? []),
      ...(access.ports ?? []).flatMap((port) => [`127.0.0.1:${port}`, `localhost:${port}`]),
    ],
    ports: access.ports ?? [],
    scratch,
    settings: Object.fromEntries(settings.map(({ variable, text }) => [variable, text])),
    cli: cli && { ...cli, folders },
    report: join(folder, 'sandbox-report.json'),
  };
}

/** Those paths in a failed process's output that the machine has, and the process lacked or could not write. */
function refusedPaths({ mounts }: ProcessPlan, output: string): SandboxAccess {
  const { read, write } = pathsComplainedOf(output);
  return {
    read: read.filter((path) => existsSync(path) && !isShown(mounts, path)).slice(0, MOST_REFUSALS),
    write: write
      .filter((path) => existsSync(dirname(path)))
      .map(dirname)
      .slice(0, MOST_REFUSALS),
  };
}
