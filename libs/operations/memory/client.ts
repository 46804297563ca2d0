import { existsSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { invalid } from '#domain/errors';
import { listAt, textAt } from '#domain/json';
import { loopsIn, parseEventReport } from '#domain/memory/events';
import { memoryKeyOf } from '#domain/memory/keys';
import type { Project } from '#domain/registry/project';
import { didYouMean } from '#domain/text';
import type { ReceiptSink } from '#host/gates/write-receipt';
import { type Checkout, checkoutAt, workingTree } from '#host/git/working-tree';
import { ifPossible } from '#stores/files/if-possible';
import type { Context } from '../context';
import type { Caller } from './call';
import { type ArgumentsOf, type CallName, callMemory, type ResultOf } from './calls';
import { keyOfCheckout } from './ownership';

/** Where memory is kept: in the local home, or by a daemon. */
export interface MemoryKeeper {
  readonly remote: boolean;
  projects(): Promise<Project[]>;
  /** The project with the key of its own memory, which its name alone may not give. */
  place(project: BoundProject): Promise<BoundProject>;
  call(name: CallName, argumentsJson: string, caller: Caller): Promise<unknown>;
  close(): void;
}

export const localKeeper = (context: Context): MemoryKeeper => ({
  remote: false,
  projects: async () => context.registry.list(),
  async place(project) {
    const key = await keyOfCheckout(
      context,
      project.name,
      project,
      project.registered ? 'registered' : 'folder',
    );
    // Receipts bear the name, so it must come to the key.
    return key === project.key ? project : { ...project, name: key, key };
  },
  call: (name, argumentsJson, caller) => callMemory(context, name, argumentsJson, caller),
  close: () => {},
});

/** The repository that a client works in. */
export interface BoundProject extends Checkout {
  /** Its registered name, else its folder's. */
  name: string;
  key: string;
  registered?: Project;
}

/** Takes a registered name or a path. Every worktree of a repository gives the same name. */
export async function bindProject(projects: readonly Project[], given: string): Promise<BoundProject> {
  const named = projects.find(({ name }) => name === given);
  const folder = named?.path ?? resolve(given);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    const hint = didYouMean(
      given,
      projects.map(({ name }) => name),
    );
    throw invalid(
      `${named ? folder : `"${given}"`} is neither a folder nor a registered project${hint}; give the path of a checkout`,
    );
  }
  const checkout = await checkoutAt(folder);
  const registered = named ?? (await registeredAs(projects, checkout));
  const name = registered?.name ?? basename(checkout.main);
  return { ...checkout, name, key: memoryKeyOf(name), registered };
}

async function registeredAs(
  projects: readonly Project[],
  { root, main, inGit }: Checkout,
): Promise<Project | undefined> {
  const exact = projects.find(({ path }) => path === root) ?? projects.find(({ path }) => path === main);
  if (exact || !inGit) return exact;
  // A project may be registered through a link, or by a linked worktree, whose .git is a file.
  for (const project of projects) {
    const dotGit = resolve(project.path, '.git');
    if (!existsSync(dotGit)) continue;
    const mayBe =
      statSync(dotGit).isFile() ||
      statSync(project.path).ino === statSync(main, { throwIfNoEntry: false })?.ino;
    if (mayBe && (await checkoutAt(project.path)).main === main) return project;
  }
  return undefined;
}

/** Memory as seen from one checkout, wherever it is kept. */
export class MemoryClient {
  constructor(
    readonly keeper: MemoryKeeper,
    readonly project: BoundProject,
  ) {}

  /** Receipts go wherever memory is kept, since that is where they are cited. */
  receiptSink({ receipts }: Context): ReceiptSink {
    return this.keeper.remote ? { save: (receipt) => this.call('keep_receipt', { receipt }) } : receipts;
  }

  async call<Name extends CallName>(name: Name, args: ArgumentsOf<Name>): Promise<ResultOf<Name>> {
    const { key, root, inGit } = this.project;
    const needsTree = raisesIn(name, args) === key || closesOnChecks(name, args);
    const tree = inGit && needsTree ? await workingTree(root).catch(() => undefined) : undefined;
    return (await this.keeper.call(name, JSON.stringify(args), { tree })) as ResultOf<Name>;
  }
}

const CLOSING_CALLS: CallName[] = ['mark_open_loop_resolved', 'resolve_finding', 'dismiss_finding'];

/** Whether a call may close something on a receipt, which is then compared with the checkout. */
const closesOnChecks = (name: CallName, args: unknown) =>
  CLOSING_CALLS.includes(name) &&
  listAt(args, 'evidence_refs').some((ref) => /receipt:|decision:/.test(String(ref)));

/** The project in which a call would open a loop or propose a finding. */
function raisesIn(name: CallName, args: unknown): string | undefined {
  if (name === 'propose_finding') return textAt(args, 'project_key');
  if (name !== 'log_agent_event') return undefined;
  // If the event is malformed, the call itself says what is wrong.
  const report = ifPossible(() => parseEventReport(textAt(args, 'event_json') ?? ''));
  return report && loopsIn(report).length > 0 ? report.project_key : undefined;
}
