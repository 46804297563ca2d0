import { resolve } from 'node:path';
import { HOW_TO_ADD_A_CHECK } from '#domain/gates/missing';
import { DEFAULT_AGENT, usesGradleWrapper } from '#domain/registry/given';
import { shellWord } from '#domain/text';
import type { Project } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { defineCommand, textOption } from '../command';
import { describeGates, validate } from '../gates/commands';
import { canAsk, confirm } from '../output/question';
import { colors, plain, plainLine, print, printError, printJson } from '../output/terminal';
import { warnIfUnbound } from '../spend/dollar-limit';
import { HOW_TO_RUN_MORE } from '../work-items/standing';
import { PROJECT_OPTIONS, projectFields } from './options';
import { assertSandboxed } from './sandbox';

export const addCommand = defineCommand({
  command: 'add [path]',
  describe: 'Register a repository; what you leave out is inferred',
  builder: (yargs) =>
    yargs
      .positional('path', { type: 'string', describe: 'The checkout (default: the current folder)' })
      .option('name', textOption("Default: the folder's name"))
      .options(PROJECT_OPTIONS)
      .example('foundry registry add .', '')
      .example('foundry registry add ~/src/kiln --agent codex --check "test: cargo test" --push', ''),
  async handler(args) {
    const given = projectFields(args);
    // A script gets what it always got.
    const sandbox = given.sandbox ?? ((canAsk && !args.json) || undefined);
    const path = resolve(args.path ?? '.');
    const { proposeProject, proposedRegistration } = await import('#operations/registry/proposal');
    // With everything given there is nothing to infer, and the path may be one on the daemon's machine.
    const complete = [args.name, args.stack, args.agent, args.repo, args.branch].every(
      (value) => value !== undefined,
    );
    const proposal = await proposeProject(path, args.branch, process.env, given.checks).catch(
      (error: unknown) => {
        if (complete) return undefined;
        throw error;
      },
    );
    const proposed = proposal && proposedRegistration(proposal);
    await withDaemon(args, async (daemon) => {
      const { project } = await daemon.foundry.registryAdd({
        ...given,
        sandbox,
        name: args.name ?? proposed?.name,
        path: proposed?.path ?? path,
        stack: args.stack ?? proposed?.stack,
        agent: args.agent ?? proposed?.agent ?? DEFAULT_AGENT,
        repo: args.repo ?? proposed?.repo,
        branch: args.branch ?? proposed?.branch,
        checks: given.checks ?? proposed?.checks,
        setup: given.setup ?? proposed?.setup,
        setup_inputs: given.setup_inputs ?? (given.setup ? undefined : proposed?.setup_inputs),
      });
      assertSandboxed(project, sandbox);
      if (project?.max_usd) await warnIfUnbound(daemon, { project: project.name });
      if (args.json) printJson(project);
      else if (project)
        await reportAdded(daemon, project, {
          ignoredFiles: given.copy ? [] : (proposal?.copy ?? []),
          warnings: proposal?.warnings ?? [],
          // With another way to land, the work goes to origin anyway.
          couldPush:
            proposal?.hasOrigin === true &&
            given.push === undefined &&
            (given.landing ?? 'trunk') === 'trunk',
        });
    });
  },
});

interface Findings {
  ignoredFiles: readonly string[];
  warnings: readonly string[];
  couldPush: boolean;
}

async function reportAdded(
  daemon: Daemon,
  { name, path, stack, branch, agent, provider, sandboxed }: Project,
  { ignoredFiles, warnings, couldPush }: Findings,
): Promise<void> {
  const { foundry, extensions } = daemon;
  print(plainLine(`Registered ${name}: ${path} (${stack}; trunk ${branch}; agent ${provider || agent}).`));
  if (sandboxed) print(adviceOnSandbox(name));
  if (provider && agent !== provider && agent !== DEFAULT_AGENT) {
    printError(`"${agent}" is no provider, so tasks use ${provider}; to use it, define it in agents.json`);
  }
  const config = await extensions
    .listGates({ project: name })
    .catch((error: Error) => printError(error.message));
  if (!config) return;
  if (!config.gates.some(({ required }) => required)) {
    printWarnings(warnings);
    return printError(
      `No check was found, and no task runs without one; run \`foundry registry edit ${shellWord(name)} --check "<command>"\`, or ${HOW_TO_ADD_A_CHECK}`,
    );
  }
  print(describeGates(config));
  if (config.source === 'registry')
    print('These apply until the repository commits its own .foundry/project.json.');
  printWarnings(warnings);
  if (sandboxed) printWarnings(adviceOnGradle(name, config.gates));
  if (ignoredFiles.length > 0) print(adviceOnIgnored(name, ignoredFiles));
  if (couldPush) print(adviceOnPush(name));
  const { pacing } = await foundry.getPacing({}).catch(() => ({ pacing: undefined }));
  if (pacing?.max_per_repository === 1)
    print(`Its tasks run one at a time. To run them side by side: ${HOW_TO_RUN_MORE}`);
  const word = plainLine(shellWord(name));
  if (canAsk && (await confirm('Run the checks on trunk now, with no agent?'))) {
    if (!(await validate(daemon, name, false)).success) {
      process.exitCode = 1;
      return print(
        `It stays registered. To change its checks: foundry registry edit ${word} --check "<command>"`,
      );
    }
  } else print(`To try the checks on trunk, with no agent: foundry validate ${word}`);
  print(`Next: foundry task ${word} "<what to do>"`);
}

export function printWarnings(lines: readonly string[]): void {
  for (const line of lines) print(colors.yellow(plain(line)));
}

export const adviceOnPush = (project: string) =>
  plainLine(
    `Work lands on your local trunk. To fetch from origin and push there too: foundry registry edit ${shellWord(project)} --push`,
  );

export function adviceOnGradle(project: string, checks: readonly { command: string }[]): string[] {
  if (!usesGradleWrapper(checks)) return [];
  return [
    `Gradle's wrapper downloads from GitHub. To let the sandbox reach that: foundry registry edit ${shellWord(project)} --sandbox-host github.com --sandbox-host '*.githubusercontent.com'`,
  ];
}

export const adviceOnSandbox = (project: string) =>
  plainLine(
    `Its agents and checks run in a sandbox. To do without: foundry registry edit ${shellWord(project)} --no-sandbox`,
  );

export function adviceOnIgnored(project: string, files: readonly string[]): string {
  const flags = files.map((file) => `--copy ${shellWord(file)}`).join(' ');
  return plainLine(
    `Workspaces lack ignored files. If the checks need them, and agents may read them: foundry registry edit ${shellWord(project)} ${flags}`,
  );
}
