import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { slug } from '#domain/ids';
import type { Trunk } from '#domain/registry/project';
import type { SandboxAccess } from '#domain/sandbox/access';
import type { Home } from '#stores/home';
import type { Fence } from '../processes/fence';
import { LocalWorkspace } from './local-workspace';
import { Mirror } from './mirror';
import { SandboxedWorkspace } from './sandboxed-workspace';
import { SideBySide } from './side-by-side';
import type { Workspace } from './workspace';

/** Ends the name of the folder in which a run keeps its copies of several projects. */
export const SIDE_BY_SIDE_SUFFIX = '-all';

interface WorkspaceAddress {
  project: string;
  trunk: Trunk;
  /** From `workspaceFolder`, or from the record of a workspace that exists. */
  folder: string;
  /** Without one, its HEAD stays detached. */
  branch?: string;
  /** The trunk commit that its run pinned. A linked worktree of an earlier release has no note of that. */
  startedOn?: string;
  fence?: Fence;
  /** Its processes run in a sandbox, which hides the owner's `repositories` even in a system folder. */
  sandbox?: { access: SandboxAccess; repositories: readonly string[] };
}

// No slug has a dot in it, so these are never taken for a project's folder of workspaces.
export const MIRROR_SUFFIX = '.git';
export const SLOTS_SUFFIX = '.slots';
export const SANDBOX_SUFFIX = '.sandbox';

export const openMirror = (home: Home, project: string, fence?: Fence) =>
  new Mirror(join(home.workspaces, slug(project) + MIRROR_SUFFIX), fence);

/** Changes nothing, so it serves for a workspace that is yet to be prepared too. */
export function openWorkspace(home: Home, { project, sandbox, ...address }: WorkspaceAddress): Workspace {
  const local = {
    ...address,
    mirror: openMirror(home, project, address.fence),
    slots: join(home.workspaces, slug(project) + SLOTS_SUFFIX),
  };
  if (!sandbox) return new LocalWorkspace(local);
  return new SandboxedWorkspace(local, {
    access: sandbox.access,
    hidden: [...Object.values(home), address.trunk.path, ...sandbox.repositories],
    kept: join(home.workspaces, slug(project) + SANDBOX_SUFFIX),
  });
}

/** A place, and a workspace in it at each `path`. Like `openWorkspace`, it changes nothing. */
export function openSideBySide<Member extends Omit<WorkspaceAddress, 'folder'> & { path: string }>(
  home: Home,
  { folder, fence, sandbox }: Pick<WorkspaceAddress, 'folder' | 'fence' | 'sandbox'>,
  members: readonly Member[],
) {
  const top = join(folder, 'projects');
  const opened = members.map((member) => ({
    ...member,
    workspace: openWorkspace(home, { ...member, fence, folder: join(top, member.path) }),
  }));
  const place = new SideBySide(top, {
    folder,
    fence,
    workspaces: opened.map(({ workspace }) => workspace),
    sandbox: sandbox && {
      access: sandbox.access,
      hidden: [...Object.values(home), ...members.map(({ trunk }) => trunk.path), ...sandbox.repositories],
    },
  });
  return { place, opened };
}

/** The folder of the workspace with this name. One that an earlier release began stays where it is. */
export function workspaceFolder(home: Home, name: string): string {
  const linked = join(home.linkedWorktrees, name);
  return existsSync(linked) ? linked : join(home.workspaces, name);
}
