import { ACTIONS, DEFAULT_TIMEOUT_SECS } from '#domain/registry/project';
import type { Project } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import { defineCommand } from '../command';
import { fields, table } from '../output/table';
import { print, printJson } from '../output/terminal';
import { addCommand } from './add';

const actionsOf = (project: Project) => ACTIONS.filter((action) => project[action]).join(', ');
const skillOf = (project: Project) =>
  project.installs_skill_command ? 'cmd' : project.installs_skill_default ? 'auto' : 'off';

const listCommand = defineCommand({
  command: 'list',
  describe: 'List the projects',
  builder: (yargs) => yargs,
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { projects } = await foundry.registryList({});
      if (args.json) return printJson({ projects });
      if (projects.length === 0)
        return print('No project is registered; add one with `foundry registry add <path>`.');
      const rows = projects.map((project) => [
        project.name,
        project.stack,
        project.skip || '-',
        actionsOf(project) || '-',
        skillOf(project),
        project.path,
      ]);
      print(table(rows, ['NAME', 'STACK', 'SKIP', 'ACTIONS', 'SKILL', 'PATH']));
    }),
});

const showCommand = defineCommand({
  command: 'show <name>',
  describe: 'Show one project',
  builder: (yargs) => yargs.positional('name', { type: 'string', demandOption: true }),
  handler: (args) =>
    withDaemon(args, async ({ foundry }) => {
      const { project } = await foundry.registryShow({ name: args.name });
      if (args.json) printJson(project);
      else if (project) print(describeProject(project));
    }),
});

export const registryCommand = defineCommand({
  command: 'registry',
  describe: 'Add, list and show projects',
  builder: (yargs) =>
    yargs
      .command(addCommand)
      .command(listCommand)
      .command(showCommand)
      .demandCommand(1, 'say add, list or show'),
  handler: () => {},
});

function describeProject(project: Project): string {
  const { agent, provider } = project;
  return fields({
    Name: project.name,
    Path: project.path,
    Stack: project.stack,
    Agent: provider && provider !== agent ? `${agent} (runs ${provider})` : agent,
    Repo: project.repo,
    Branch: project.branch,
    Skip: project.skip,
    Actions: actionsOf(project) || 'none',
    Timeout: `${project.timeout_secs || DEFAULT_TIMEOUT_SECS}s`,
    Checks: project.checks.map(({ name, command }) => `${name}: ${command}`).join('; '),
    Setup: project.setup.join('; '),
    Install: project.install_command || (project.install_brew && `brew ${project.install_brew}`),
    Skill: project.installs_skill_command || skillOf(project),
    'Update policy': project.update_policy,
    'Audit exceptions': project.audit_exceptions.join(', '),
    Notes: project.notes,
  });
}
