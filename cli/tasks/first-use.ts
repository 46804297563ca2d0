// What `foundry do` sees to before its task: a daemon, and a registered project.

import { spawnSync } from 'node:child_process';
import { precondition } from '#domain/errors';
import { DEFAULT_AGENT, parseCheck } from '#domain/registry/given';
import { shellWord } from '#domain/text';
import { DEFAULT_DAEMON_ADDRESS, daemonUrl, isLoopback, listenAddress } from '#domain/transport';
import { Git } from '#host/git/git';
import { builtFile } from '#host/programs';
import { bindProject } from '#operations/memory/client';

import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { DaemonUnreachable } from '../client/unreachable';
import type { Invocation } from '../command';
import { fields } from '../output/table';
import { colors, plainLine, print } from '../output/terminal';
import {
  adviceOnGradle,
  adviceOnIgnored,
  adviceOnPush,
  adviceOnSandbox,
  printWarnings,
} from '../registry/add';
import { assertSandboxed } from '../registry/sandbox';

/** The top of the checkout that the command was run in. */
export async function checkoutHere(): Promise<string> {
  const git = new Git(process.cwd());
  const root = await git.ask(['rev-parse', '--show-toplevel']);
  if (!root)
    throw precondition(`${git.folder} is in no git checkout; go to one, or run \`git init\` and commit`);
  return root;
}

/** Only a daemon on this machine can be started from here. */
export async function startUnlessRunning(invocation: Invocation): Promise<void> {
  try {
    await withDaemon(invocation, ({ foundry }) => foundry.status({}));
  } catch (error) {
    const { port } = listenAddress(process.env);
    const url = daemonUrl(invocation.addr || process.env.FOUNDRY_DAEMON_ADDR || DEFAULT_DAEMON_ADDRESS);
    if (!(error instanceof DaemonUnreachable) || !isLoopback(url.hostname) || Number(url.port) !== port)
      throw error;
    const started = spawnSync(process.execPath, [builtFile('cli.js'), 'up', '--detach'], {
      encoding: 'utf8',
    });
    if (started.status !== 0) throw precondition(started.stderr.trim());
    if (!invocation.json) print(started.stdout.trim());
  }
}

type Flags = Invocation & {
  agent: string | undefined;
  onto: string | undefined;
  check: string[] | undefined;
  setup: string[] | undefined;
  sandbox: boolean | undefined;
};

/** The name of the checkout's project, which is registered now if it has not been. */
export async function registeredHere(daemon: Daemon, checkout: string, flags: Flags): Promise<string> {
  const { projects } = await daemon.foundry.registryList({});
  const bound = await bindProject(projects, checkout);
  const known = projects.find(({ name }) => name === bound.registered?.name);
  if (known && (flags.check || flags.setup))
    throw precondition(
      `${known.name} is registered already; change its checks with \`foundry registry edit ${shellWord(known.name)}\``,
    );
  if (known && (flags.sandbox ?? known.sandboxed) !== known.sandboxed)
    await changeSandbox(daemon, known.name, flags);
  const project =
    known ??
    (await register(
      daemon,
      bound.main,
      projects.map(({ name }) => name),
      flags,
    ));
  if (!flags.json) await warnOfWhatIsUnseen(new Git(checkout), flags.onto ?? project.branch);
  return project.name;
}

async function changeSandbox({ foundry }: Daemon, name: string, { sandbox, json }: Flags): Promise<void> {
  assertSandboxed((await foundry.registryEdit({ name, sandbox })).project, sandbox);
  if (!json) print(plainLine(`From now on ${name} runs ${sandbox ? 'in a' : 'with no'} sandbox.`));
}

async function register(daemon: Daemon, path: string, taken: readonly string[], flags: Flags) {
  const given = flags.check?.filter(Boolean).map(parseCheck);
  const { proposeProject } = await import('#operations/registry/proposal');
  const proposal = await proposeProject(path, undefined, process.env, given);
  const checks = given ?? proposal.checks;
  if (checks.length === 0 && !proposal.hasOwnChecks) {
    if (!flags.json) printWarnings(proposal.warnings);
    throw precondition(
      `no check was found in ${path}, and nothing lands without one; add --check "<a command that tests it>"`,
    );
  }
  let name = proposal.name;
  for (let count = 2; taken.includes(name); count++) name = `${proposal.name}-${count}`;
  const own = flags.setup && { setup: flags.setup.filter(Boolean), setup_inputs: [] };
  const request = {
    ...proposal,
    name,
    agent: proposal.agent ?? flags.agent ?? DEFAULT_AGENT,
    checks,
    copy: [],
    sandbox: flags.sandbox ?? true,
    ...own,
  };
  if (!flags.json) {
    const found = fields({
      Repository: `${request.path} (${request.stack}; trunk ${request.branch})`,
      Setup: request.setup?.join('; '),
      Checks: proposal.hasOwnChecks
        ? 'those that it commits'
        : checks.map(({ command }) => command).join('; '),
    });
    print(found);
    printWarnings(proposal.warnings);
  }
  const { project } = await daemon.foundry.registryAdd(request);
  if (!project) throw new Error(`the daemon did not register ${name}`);
  assertSandboxed(project, request.sandbox);
  if (flags.json) return project;
  print(
    plainLine(
      `Registered it as ${name}, with the agent ${project.provider}. \`foundry registry edit\` changes any of this.`,
    ),
  );
  if (project.sandboxed) print(adviceOnSandbox(name));
  if (project.sandboxed) printWarnings(adviceOnGradle(name, checks));
  if (proposal.copy.length > 0) print(adviceOnIgnored(name, proposal.copy));
  if (proposal.hasOrigin) print(adviceOnPush(name));
  return project;
}

/** A newcomer expects the agent to see what they see. */
async function warnOfWhatIsUnseen(git: Git, trunk: string): Promise<void> {
  const branch = await git.ask(['symbolic-ref', '--quiet', '--short', 'HEAD']);
  if (branch && branch !== trunk)
    print(
      colors.yellow(
        plainLine(
          `You are on ${branch}, but the task starts from ${trunk} and lands there. For this branch, give --onto ${shellWord(branch)}.`,
        ),
      ),
    );
  else if (await git.ask(['--no-optional-locks', 'status', '--porcelain', '--untracked-files=no']))
    print(colors.yellow('The agent does not see your uncommitted changes.'));
}
