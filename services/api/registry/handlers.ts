import { commandText, type GateDefinition } from '#domain/gates/gate';
import { BY_NAME, pageOf } from '#domain/paging';
import {
  isSandboxed,
  labelsOf,
  mostFollowUps,
  type Project,
  requiresApproval,
  skipReason,
} from '#domain/registry/project';
import { limitsFrom } from '#domain/spend/budget';
import { projectProviderName, providerNames } from '#operations/agents/providers';
import type { Context } from '#operations/context';
import { getIssue } from '#operations/deliveries/issues';
import { checkProjects } from '#operations/registry/problems';
import {
  addProject,
  changeProject,
  projectGates,
  removeProject,
  setProjectDefaults,
  showProject,
} from '#operations/registry/projects';
import type { Gate, Project as WireProject } from '#proto/foundry';
import type { Handlers } from '../handlers-type';

export function registryHandlers(context: Context) {
  const toWire = (project: Project) => ({
    ...projectToWire(project, providerOf(context, project)),
    sandboxed: isSandboxed(project, context.registry.sandboxByDefault),
  });
  return {
    registryAdd: async (request) => ({ project: toWire(await addProject(context, request)) }),
    async registryList(page) {
      // Pages go by name, so that a removal between two of them hides no project.
      const projects =
        page.page_size > 0 || page.page_token
          ? context.registry.list().toSorted(BY_NAME.compare)
          : context.registry.list();
      const { entries, next_page_token } = pageOf(projects, page, BY_NAME);
      return { projects: entries.map(toWire), next_page_token };
    },
    registryShow: async ({ name }) => ({ project: toWire(showProject(context, name)) }),
    registryEdit: async (request) => ({ project: toWire(await changeProject(context, request)) }),
    registryRemove: ({ name }) => removeProject(context, name).then(() => ({})),
    setProjectDefaults: ({ sandbox }) => setProjectDefaults(context, sandbox),
    listProviders: async () => ({ names: providerNames(context) }),
    async proposeProject({ path, branch }) {
      // Loaded at its first use, since it knows every stack.
      const { proposeProject, proposedRegistration, typedPath } = await import(
        '#operations/registry/proposal'
      );
      const found = await proposeProject(typedPath(path, context.env), branch || undefined, context.env);
      return {
        project: proposedRegistration(found),
        own_checks: found.ownChecks.map(gateToWire),
        warnings: found.warnings,
        ignored_files: found.copy,
        has_origin: found.hasOrigin,
      };
    },
    checkProjects: async ({ project }) => ({ problems: await checkProjects(context, project) }),
    getIssue: ({ project, number }) => getIssue(context, project, number),
    async listGates({ project }) {
      const { gates, setup, setup_inputs, source } = await projectGates(context, project);
      return { gates: gates.map(gateToWire), setup: setup.map(commandText), setup_inputs, source };
    },
  } satisfies Handlers;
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
    reviewer: project.reviewer || undefined,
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
    setup_inputs: project.setup_inputs,
    labels: labelsOf(project),
    copy: project.copy,
    landing: project.landing || 'trunk',
    approval: requiresApproval(project) ? 'required' : '',
    sandbox_access: project.sandbox_access && {
      hosts: [],
      ports: [],
      read: [],
      write: [],
      ...project.sandbox_access,
    },
    github_api: project.github_api,
    follow_ups: mostFollowUps(project),
    ...limitsFrom([project]),
  };
}
