import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { ClientName } from '#domain/connect/client-names';
import { CLIENTS, entryFor } from '#domain/connect/clients';
import { FLOW_SKILLS } from '#domain/connect/flow-skills';
import { type Change, type Plan, planApply, planRemoval } from '#domain/connect/plan';
import { type Server, serverFor } from '#domain/connect/server';
import { SKILLS, skillFiles } from '#domain/connect/skills';
import { WRITE_FLOW } from '#domain/connect/write-flow';
import { invalid } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { builtFile } from '#host/programs';
import { OwnershipStore } from '#stores/connect/ownership-store';
import { ProjectFiles } from '#stores/connect/project-files';
import { ifPresent } from '#stores/files/atomic';
import { persisting } from '#stores/files/json-store';
import { withLock } from '#stores/files/lock';
import { hasFlows } from '#stores/flows/config-files';
import type { Context } from '../context';
import { bindProject } from '../memory/client';

export interface ConnectRequest {
  client: ClientName;
  mode: 'dry_run' | 'apply' | 'remove';
  /** A path or a registered name. */
  project: string;
  address?: string;
  tools?: readonly string[];
}

export interface ConnectReport {
  client: ClientName;
  title: string;
  mode: ConnectRequest['mode'];
  project: string;
  /** Absent after a removal. */
  server?: Server;
  changes: (Pick<Change, 'path' | 'subject' | 'action'> & { file: 'create' | 'edit' | 'delete' | 'keep' })[];
  record: string;
  next_steps: string[];
}

/** Previews, makes or removes the connection between a coding client and a project. */
export async function connectClient(context: Context, request: ConnectRequest): Promise<ConnectReport> {
  const { mode, address, tools } = request;
  const client = CLIENTS[request.client];
  const root = await rootOf(context, request.project);
  const files = new ProjectFiles(root);
  const store = new OwnershipStore(files, request.client);
  const withFlows = tools ? tools.includes('flow') : hasFlows(root);
  // A project's first flow is written before there is a foundry/ folder.
  const flowSkills = withFlows ? [WRITE_FLOW, ...FLOW_SKILLS] : tools ? [] : [WRITE_FLOW];
  const skills = mode === 'remove' ? {} : skillFiles(client.skillsFolder, [...SKILLS, ...flowSkills]);
  const home = context.env.FOUNDRY_HOME ? context.home.root : undefined;
  const foundry = builtFile('../bin/foundry');
  const server =
    mode === 'remove'
      ? undefined
      : serverFor({ node: process.execPath, foundry, root, home, address, tools });

  const run = (): Plan => {
    const ownership = store.read();
    const paths = [...client.settings, ...Object.keys({ ...skills, ...ownership?.skills })];
    const texts = Object.fromEntries(paths.map((path) => [path, files.read(path)]));
    const standing = { ownership, texts, missingFolders: files.missingFolders(paths) };
    const plan = server
      ? planApply(client, standing, entryFor(client, server), skills)
      : planRemoval(client, standing);
    if (mode === 'dry_run') return plan;
    // The record is written first, so without one no write of these files can have been cut short.
    if (ownership) for (const path of paths) files.sweep(path);
    carryOut(plan, files, store);
    return plan;
  };
  // One lock for all clients, which share folders. It lies in the home, since a removal leaves nothing behind.
  const lock = join(context.home.locks, `connect-${sha256(root).slice(0, 16)}.lock`);
  const { changes } = await persisting(
    (cause) => `cannot work in ${root} (${cause}); check its permissions and free space, then run this again`,
    () => (mode === 'dry_run' ? run() : withLock(lock, run)),
  );

  return {
    client: request.client,
    title: client.title,
    mode,
    project: root,
    server,
    changes: changes.map(summarize),
    record: store.path,
    next_steps: server
      ? client.nextSteps(root, changes.find(({ subject }) => subject === client.key)?.after ?? '')
      : [],
  };
}

async function rootOf({ registry, home }: Context, project: string): Promise<string> {
  const { root } = await bindProject(registry.list(), project);
  const realHome = ifPresent(() => realpathSync(home.root)) ?? home.root;
  if (realHome === root || realHome === join(root, '.foundry'))
    throw invalid(`${root} holds Foundry's home and cannot be a project; name a checkout with --project`);
  return root;
}

function carryOut(plan: Plan, files: ProjectFiles, store: OwnershipStore): void {
  store.sweep();
  if (plan.during) store.save(plan.during);
  for (const change of plan.changes) files.change(change);
  for (const folder of plan.spareFolders) files.removeIfEmpty(folder);
  if (plan.after) store.save(plan.after);
  else store.delete();
}

function summarize({ path, subject, action, before, after }: Change): ConnectReport['changes'][number] {
  const file =
    before === after ? 'keep' : before === undefined ? 'create' : after === undefined ? 'delete' : 'edit';
  return { path, subject, action, file };
}
