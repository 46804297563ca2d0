import { commandText, type GateDefinition } from '#domain/gates/gate';
import { type Project, skipReason } from '#domain/registry/project';
import { projectProviderName } from '#operations/agents/providers';
import type { Context } from '#operations/context';
import { addProject, projectGates, showProject } from '#operations/registry/projects';
import type { FoundryExtensionsServiceImplementation } from '#proto/extensions';
import type { FoundryServiceImplementation, Gate, Project as WireProject } from '#proto/foundry';

export function registryHandlers(context: Context) {
  const toWire = (project: Project) => projectToWire(project, providerOf(context, project));
  return {
    registryAdd: async (request) => ({ project: toWire(await addProject(context, request)) }),
    registryList: async () => ({ projects: context.registry.list().map(toWire) }),
    registryShow: async ({ name }) => ({ project: toWire(showProject(context, name)) }),
  } satisfies Partial<FoundryServiceImplementation>;
}

export function gateHandlers(context: Context) {
  return {
    async listGates({ project }) {
      const { gates, setup, source } = await projectGates(context, project);
      return { gates: gates.map(gateToWire), setup: setup.map(commandText), source };
    },
  } satisfies Partial<FoundryExtensionsServiceImplementation>;
}

/** The registry stays readable while agents.json is not. */
function providerOf(context: Context, project: Project): string {
  try {
    return projectProviderName(context, project);
  } catch {
    return '';
  }
}

const gateToWire = ({ name, command, required = true }: GateDefinition): Gate => ({
  name,
  command: commandText(command),
  required,
});

function projectToWire(project: Project, provider: string): Partial<WireProject> {
  const { name, path, stack, agent, repo, branch, installs_skill: skill } = project;
  return {
    ...project.actions,
    name,
    path,
    stack,
    agent,
    repo,
    branch,
    provider,
    skip: skipReason(project),
    install_command: project.install?.command,
    install_brew: project.install?.brew,
    notes: project.notes ?? undefined,
    timeout_secs: project.timeout_secs ?? undefined,
    installs_skill_default: skill === true,
    installs_skill_explicitly_disabled: skill === false,
    installs_skill_command: typeof skill === 'object' ? skill?.command : undefined,
    audit_exceptions: project.audit_exceptions,
    update_policy: project.update_policy,
    checks: project.checks?.map(gateToWire),
    setup: project.setup?.map(commandText),
  };
}
