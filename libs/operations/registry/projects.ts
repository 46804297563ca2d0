import { posix } from 'node:path';
import { awaitsMerge } from '#domain/deliveries/delivery';
import { precondition } from '#domain/errors';
import type { GateConfig } from '#domain/gates/gate';
import { editProject, type ProjectEdit } from '#domain/registry/edit';
import { findProject, isSandboxed, type Project, trunkOf } from '#domain/registry/project';
import { type Registration, registerProject } from '#domain/registry/registration';
import { mergeAccess, parseAccess, type SandboxAccess } from '#domain/sandbox/access';
import { projectFolders, REGISTRY_FILES, registriesOf } from '#domain/sandbox/registries';
import { gatesAt } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { localTip } from '#host/git/trunk';
import { checkProviderNames } from '../agents/providers';
import type { Context } from '../context';
import { tieMemoryTo } from '../memory/ownership';

export async function addProject(context: Context, registration: Registration): Promise<Project> {
  checkProviderNames(context, [registration.reviewer]);
  const added = await context.registry.update((projects) => {
    const project = registerProject(projects, registration);
    projects.push(project);
    return project;
  });
  await tieMemoryTo(context, added, 'added');
  return added;
}

export async function changeProject(context: Context, edit: ProjectEdit): Promise<Project> {
  const { registry, ledger } = context;
  checkProviderNames(context, [edit.reviewer]);
  const changed = await registry.update((projects) => {
    const project = findProject(projects, edit.name);
    const edited = editProject(project, edit);
    // Work that depends on the merge would start from a local trunk that never gets it.
    const waiting =
      edit.landing && !trunkOf(edited).push
        ? ledger.read((view) =>
            view.unfinished().find((item) => item.project === project.name && awaitsMerge(item)),
          )
        : undefined;
    if (waiting)
      throw precondition(
        `${waiting.id} waits to be merged on the remote; wait for that, close it, or add --push true`,
      );
    return Object.assign(project, edited);
  });
  if (edit.path) await tieMemoryTo(context, changed, 'registered');
  return changed;
}

export async function removeProject(context: Context, name: string): Promise<void> {
  const { registry } = context;
  // It may be added again under another name, and an earlier release did not record whose memory this is.
  const known = registry.list().find((project) => project.name === name);
  if (known) await tieMemoryTo(context, known, 'registered');
  await registry.update((projects) => void projects.splice(projects.indexOf(findProject(projects, name)), 1));
}

/** Without `sandbox`, it only says what the default is. */
export async function setProjectDefaults(
  { registry }: Context,
  sandbox?: boolean,
): Promise<{ sandbox: boolean }> {
  if (sandbox !== undefined)
    await registry.update((_projects, file) => Object.assign(file, { sandbox_by_default: sandbox }));
  return { sandbox: registry.sandboxByDefault };
}

/** What a project's processes may reach, or nothing if it has no sandbox. `commit` is trunk's, and never the work's. */
export async function sandboxOf(
  { registry }: Context,
  project: Project,
  commit: string,
): Promise<SandboxAccess | undefined> {
  if (!isSandboxed(project, registry.sandboxByDefault)) return undefined;
  const git = new Git(project.path);
  const config = await gatesAt(git, commit, project);
  const folders = projectFolders(config);
  const [paths, texts] = await Promise.all([
    git.list(['ls-tree', '-z', '--name-only', commit, '--', ...folders.map((folder) => `./${folder}/`)]),
    git.readTexts(
      commit,
      folders.flatMap((folder) => REGISTRY_FILES.map((file) => posix.join(folder, file))),
    ),
  ]);
  const names = paths.map((path) => posix.basename(path));
  return mergeAccess(
    registriesOf(project.stack, names, Object.values(texts)),
    config.sandbox_access,
    parseAccess(`project ${project.name}`, project.sandbox_access),
  );
}

export const showProject = ({ registry }: Context, name: string) => findProject(registry.list(), name);

export async function projectGates(context: Context, name: string): Promise<GateConfig> {
  const project = showProject(context, name);
  return gatesAt(new Git(project.path), await localTip(trunkOf(project)), project);
}
