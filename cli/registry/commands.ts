import { resolve } from 'node:path';
import { precondition } from '#domain/errors';
import { clearingFlags } from '#domain/registry/given';
import { ACTIONS, DEFAULT_TIMEOUT_SECS } from '#domain/registry/project';
import { describeLimits } from '#domain/spend/describe';
import type { Project } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import { defineCommand, requiredWord, textOption } from '../command';
import { fields, recordTable } from '../output/table';
import { plainLine, show } from '../output/terminal';
import { warnIfUnbound } from '../spend/dollar-limit';
import { addCommand } from './add';
import { PROJECT_OPTIONS, projectFields } from './options';
import { assertSandboxed, defaultsCommand, describeSandbox } from './sandbox';

const actionsOf = (project: Project) => ACTIONS.filter((action) => project[action]).join(', ');
const skillOf = (project: Project) =>
  project.installs_skill_command ? 'cmd' : project.installs_skill_default ? 'auto' : 'off';

const NAME = requiredWord("The project's exact name");

const listCommand = defineCommand({
  command: 'list',
  describe: 'List the projects',
  builder: (yargs) => yargs.example('foundry registry list --json', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { projects } = await foundry.registryList({});
      const rows = projects.map((project) => ({
        NAME: project.name,
        STACK: project.stack,
        SKIP: project.skip || '-',
        ACTIONS: actionsOf(project) || '-',
        SKILL: skillOf(project),
        PATH: project.path,
      }));
      const none = 'No project is registered; add one with `foundry registry add <path>`.';
      show(args, { projects }, recordTable(rows) || none);
    }),
});

const showCommand = defineCommand({
  command: 'show <name>',
  describe: 'Show one project',
  builder: (yargs) => yargs.positional('name', NAME).example('foundry registry show myapp', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { project } = await foundry.registryShow({ name: args.name });
      show(args, project, project && describeProject(project));
    }),
});

const editCommand = defineCommand({
  command: 'edit <name>',
  describe: 'Change a project; "" clears a text, and a switch takes true or false',
  builder: (yargs) =>
    yargs
      .positional('name', NAME)
      .option('path', textOption('The checkout'))
      .options(PROJECT_OPTIONS)
      .option('skip', textOption('Leave it out of scheduled work, for this reason'))
      .option('clear-install', {
        type: 'boolean',
        describe: 'Remove the install command or formula',
        conflicts: ['install-command', 'install-brew'],
      })
      .option('clear-sandbox-access', {
        type: 'boolean',
        describe: 'Take away the hosts, ports and paths that the sandbox was given before',
      })
      .example('foundry registry edit myapp --push true --check "test: make test"', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const given = projectFields(args);
      const { project } = await daemon.foundry.registryEdit({
        ...given,
        ...clearingFlags({ ...given, skip: args.skip }),
        name: args.name,
        path: args.path && resolve(args.path),
        skip: args.skip,
        clear_install: args.clearInstall,
        clear_sandbox_access: args.clearSandboxAccess,
      });
      assertSandboxed(project, given.sandbox);
      if (project?.max_usd) await warnIfUnbound(daemon, { project: project.name });
      show(args, project, project && describeProject(project));
    }),
});

const removeCommand = defineCommand({
  command: 'remove <name>',
  describe: 'Forget a project; its checkout and its items stay',
  builder: (yargs) => yargs.positional('name', NAME).example('foundry registry remove myapp', ''),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      await foundry.registryRemove({ name: args.name });
      const text = `Removed ${args.name} from the registry. Its checkout was left alone.`;
      show(args, { removed: args.name }, plainLine(text));
    }),
});

const initCommand = defineCommand({
  command: 'init',
  describe: 'Create an empty registry, unless there is one',
  builder: (yargs) => yargs.example('foundry registry init --offline', ''),
  async handler(args) {
    if (!args.offline)
      throw precondition(
        '`registry init` works only on the local files; run `foundry registry init --offline`',
      );
    const { registry, home } = (await import('#operations/context')).openLocalContext(process.env);
    const created = await registry.create();
    const path = home.registry;
    const text = created ? `Created ${path}.` : `${path} exists already; nothing was changed.`;
    show(args, { created, path }, plainLine(text));
  },
});

export const registryCommand = defineCommand({
  command: 'registry',
  describe: 'Add, show and change projects',
  builder: (yargs) =>
    yargs
      .command(addCommand)
      .command(listCommand)
      .command(showCommand)
      .command(editCommand)
      .command(removeCommand)
      .command(defaultsCommand)
      .command(initCommand)
      .demandCommand(1, 'say add, list, show, edit, remove, defaults or init'),
  handler: () => {},
});

function describeProject(project: Project): string {
  const { agent, provider } = project;
  return fields({
    Name: project.name,
    Path: project.path,
    Stack: project.stack,
    Agent: provider && provider !== agent ? `${agent} (runs ${provider})` : agent,
    Reviewer: project.reviewer,
    Repo: project.repo,
    Branch: project.branch,
    Landing:
      project.landing +
      (project.landing === 'pull-request' ? `, with up to ${project.follow_ups} follow-ups` : ''),
    Approval: project.approval,
    Sandbox: describeSandbox(project),
    'GitHub API': project.github_api,
    Skip: project.skip,
    Actions: actionsOf(project) || 'none',
    Timeout: `${project.timeout_secs || DEFAULT_TIMEOUT_SECS}s`,
    'Task budget': describeLimits(project),
    Checks: project.checks.map(({ name, command }) => `${name}: ${command}`).join('; '),
    Setup: project.setup.join('; '),
    'Setup inputs': project.setup_inputs.join(', '),
    Copy: project.copy.join(', '),
    Labels: project.labels.join(', '),
    Install: project.install_command || (project.install_brew && `brew ${project.install_brew}`),
    Skill: project.installs_skill_command || skillOf(project),
    'Update policy': project.update_policy,
    'Audit exceptions': project.audit_exceptions.join(', '),
    Notes: project.notes,
  });
}
