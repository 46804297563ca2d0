import { resolve } from 'node:path';
import { HOW_TO_ADD_A_CHECK } from '#domain/gates/missing';
import { STACKS, UPDATE_POLICIES } from '#domain/registry/project';
import { shellWord } from '#domain/text';
import type { Gate, Project } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { defineCommand, listOption, textOption, UsageError } from '../command';
import { describeGates } from '../gates/commands';
import { plainLine, print, printError, printJson } from '../output/terminal';

/** Stored when no agent is named or found, so that the project follows the daemon's default. */
const DEFAULT_AGENT = 'default';

const action = (describe: string) => ({ type: 'boolean', describe }) as const;

export const addCommand = defineCommand({
  command: 'add [path]',
  describe: 'Register a repository; what you leave out is inferred',
  builder: (yargs) =>
    yargs
      .positional('path', { type: 'string', describe: 'The checkout (default: the current folder)' })
      .option('name', textOption("Default: the folder's name"))
      .option('branch', textOption('The trunk that tasks land on'))
      .option('agent', textOption('claude, codex, opencode, or a provider from agents.json'))
      .option('check', listOption('A required check, as <command> or "<name>: <command>" (repeatable)'))
      .option('setup', listOption('A command that readies a fresh worktree (repeatable)'))
      .option('push', action('Fetch trunk from origin, and push what lands'))
      .option('timeout-secs', {
        type: 'number',
        requiresArg: true,
        describe: "An agent session's deadline (default 3600)",
      })
      .option('stack', textOption(STACKS.join(', ')))
      .option('repo', textOption('owner/name'))
      .option('notes', textOption('Free text'))
      .option('iterate', action('Let maintenance propose improvements'))
      .option('maintain', action('Let maintenance update dependencies'))
      .option('audit', action('Let maintenance scan dependencies'))
      .option('release', action('Let maintenance release security fixes'))
      .option('update-policy', textOption(UPDATE_POLICIES.join(', ')))
      .option('install-command', textOption('How to install the project after maintenance'))
      .option('install-brew', textOption('Its Homebrew formula, instead'))
      .option('installs-skill', textOption('true, false or a command'))
      .example('foundry registry add .', '')
      .example('foundry registry add ~/src/kiln --agent codex --check "test: cargo test" --push', ''),
  async handler(args) {
    const { timeoutSecs } = args;
    if (timeoutSecs !== undefined && !(Number.isSafeInteger(timeoutSecs) && timeoutSecs > 0)) {
      throw new UsageError('--timeout-secs takes a whole number of seconds');
    }
    const path = resolve(args.path ?? '.');
    const { proposeProject } = await import('#operations/registry/proposal');
    // With everything given there is nothing to infer, and the path may be one on the daemon's machine.
    const complete = [args.name, args.stack, args.agent, args.repo, args.branch].every(
      (value) => value !== undefined,
    );
    const proposal = await proposeProject(path, args.branch, process.env).catch((error: unknown) => {
      if (complete) return undefined;
      throw error;
    });
    await withDaemon(args, async (daemon) => {
      const { project } = await daemon.foundry.registryAdd({
        name: args.name ?? proposal?.name,
        path: proposal?.path ?? path,
        stack: args.stack ?? proposal?.stack,
        agent: args.agent ?? proposal?.agent ?? DEFAULT_AGENT,
        repo: args.repo ?? proposal?.repo,
        branch: args.branch ?? proposal?.branch,
        iterate: args.iterate,
        maintain: args.maintain,
        push: args.push,
        audit: args.audit,
        release: args.release,
        install_command: args.installCommand,
        install_brew: args.installBrew,
        installs_skill: args.installsSkill,
        notes: args.notes,
        timeout_secs: timeoutSecs,
        update_policy: args.updatePolicy,
        checks: args.check?.map(parseCheck) ?? proposal?.checks,
        setup: args.setup ?? proposal?.setup,
      });
      if (args.json) printJson(project);
      else if (project) await reportAdded(daemon, project);
    });
  },
});

function parseCheck(text: string, index: number): Gate {
  const [, name = index === 0 ? 'check' : `check-${index + 1}`, command = text] =
    /^([\w-]+): +(.+)$/s.exec(text) ?? [];
  return { name, command, required: true };
}

async function reportAdded(
  { extensions }: Daemon,
  { name, path, stack, branch, agent, provider }: Project,
): Promise<void> {
  print(plainLine(`Registered ${name}: ${path} (${stack}; trunk ${branch}; agent ${provider || agent}).`));
  if (provider && agent !== provider && agent !== DEFAULT_AGENT) {
    printError(`"${agent}" is no provider, so tasks use ${provider}; to use it, define it in agents.json`);
  }
  const config = await extensions
    .listGates({ project: name })
    .catch((error: Error) => printError(error.message));
  if (!config) return;
  if (!config.gates.some(({ required }) => required)) {
    return printError(`No check was found, and no task runs without one; ${HOW_TO_ADD_A_CHECK}`);
  }
  print(describeGates(config));
  if (config.source === 'registry')
    print('These apply until the repository commits its own .foundry/project.json.');
  print(`Next: foundry task ${plainLine(shellWord(name))} "<what to do>"`);
}
