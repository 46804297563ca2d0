import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Provider } from '#domain/agents/provider';
import { decodeText } from '#domain/documents/decode';
import { hasCode, messageOf, precondition } from '#domain/errors';
import { GATE_FILES } from '#domain/gates/definitions';
import { commandText, type GateResult, summarizeResults } from '#domain/gates/gate';
import { sha256 } from '#domain/ids';
import type { Product } from '#domain/products/product';
import { describeFailures, framed } from '#domain/products/prompts';
import { GUARDED_FILES, type StageId } from '#domain/products/stages';
import { basisOf } from '#domain/products/standing';
import { DEFAULT_BUDGET, type ProviderRequest } from '#domain/providers/request';
import { isUncertain } from '#domain/providers/task';
import { AGENT_CAPABILITIES } from '#domain/providers/terms';
import { ATTESTATION_SCHEMA, formatAttestation } from '#domain/receipts/attestation';
import { type Receipt, receiptPassed } from '#domain/receipts/receipt';
import { captureOf, type parseSelection } from '#domain/scoped/preparation/sources';
import type { Role } from '#domain/scoped/roles/role';
import { FolderPlace } from '#host/folder-place';
import { checkInPlace } from '#host/gates/check-in-place';
import { gatesInFolder } from '#host/gates/gate-config';
import { runCheck } from '#host/gates/run-check';
import { Git } from '#host/git/git';
import { attended } from '#host/processes/attended';
import { Stopped } from '#host/processes/supervision';
import { commitFiles, commitOnBranch, inFreshClone, keptTree } from '#host/products/repository';
import { signed } from '#host/receipts/signing';
import { readSources } from '#host/scoped/preparation/capture';
import { INTERNET } from '#host/scoped/preparation/https-reader';
import { replaceFile } from '#stores/files/atomic';
import type { ProductStore } from '#stores/products/product-store';
import { ProviderTaskStore } from '#stores/providers/task-store';
import { readPlainFile } from '#stores/scoped/plain-files';
import type { Context } from '../context';
import { runProviderTask } from '../providers/run-task';
import { hashOfCode, revisionsIn } from './observe';

const TURN_SECONDS = 1800;
const ATTEMPTS = 3;

/** Something of a turn may still run. */
export class Uncertain extends Error {}

/** The provider gave no answer, which says nothing about the turns before. */
export class Unanswered extends Error {}

export interface RunObserver {
  /** What is happening now. */
  begin(activity: string): void;
  line(text: string): void;
}

export interface ProductTurn {
  name: string;
  request: string;
  /** The guarded files that it is to write. Without this, it is read-only. */
  writes?: readonly string[];
  /** Tells it from a turn of the same name that saw other files. */
  subject?: string;
}

export interface Checked {
  results: GateResult[];
  /** Empty if the checks passed. */
  failures: string[];
  /** Unset if the setup failed. */
  receipt?: Receipt;
  tree: string;
}

/** All that a stage does to a product's repository, under the product's run lock. */
export class ProductCheckout {
  private readonly root: string;

  constructor(
    private readonly context: Context,
    private readonly store: ProductStore,
    public product: Product,
    readonly stage: StageId,
    private readonly cast: { provider: Provider; role: Role },
    private readonly signal: AbortSignal,
    readonly observer: RunObserver,
  ) {
    this.root = store.root;
  }

  async update(changes: Partial<Product>): Promise<void> {
    await this.store.save({ ...this.product, ...changes });
    this.product = { ...this.product, ...changes };
  }

  basis(code?: string): string {
    return basisOf(this.stage, { revisions: revisionsIn(this.root), code });
  }

  has = (path: string) => existsSync(join(this.root, path));
  bytesOf = (path: string, mostBytes?: number) => readPlainFile(this.root, path, mostBytes);
  read = (path: string) => decodeText(path, this.bytesOf(path));
  write = (path: string, text: string) => replaceFile(join(this.root, path), text);
  gates = () => gatesInFolder(this.root).gates;
  hashOfCode = () => hashOfCode(this.root);
  head = () => new Git(this.root).commitOf('HEAD');

  async capture(selection: ReturnType<typeof parseSelection>) {
    this.observer.begin('reading the sources');
    const read = await readSources(this.root, selection, INTERNET, this.signal);
    if (this.signal.aborted) throw new Stopped();
    return captureOf(read.map(({ source }) => source));
  }

  /** A turn is a provider task whose id comes from its key, so one that finished unrecorded is not launched again. */
  async answer(key: string, turn: ProductTurn): Promise<string> {
    if (this.signal.aborted) throw new Stopped();
    const tasks = new ProviderTaskStore(this.root);
    for (let launch = 1; ; launch++) {
      const id = `pt_${sha256(`${key}${launch}`).slice(0, 24)}`;
      const earlier = tasks.find(id);
      if (earlier && earlier.status !== 'completed') continue;
      return String(earlier ? earlier.output : await this.launch(tasks, id, turn));
    }
  }

  private async launch(tasks: ProviderTaskStore, id: string, turn: ProductTurn): Promise<unknown> {
    const { context, store, stage, signal } = this;
    const { provider, role } = this.cast;
    const { activity, settings, slug } = this.product;
    const request: ProviderRequest = {
      adapter: provider.name,
      prompt: framed(stage, turn.name, role, turn.request),
      model: settings.model,
      reasoning: settings.reasoning,
      permissions: { sandbox: turn.writes ? 'workspace-write' : 'read-only' },
      required_capabilities: AGENT_CAPABILITIES,
      billing: { ...settings.billing, allow_api: false },
      budget: { ...DEFAULT_BUDGET, max_attempts: ATTEMPTS, max_elapsed_seconds: TURN_SECONDS },
    };
    const guarded = store.copyOf(GUARDED_FILES.filter((path) => !turn.writes?.includes(path)));
    await this.update({ activity: activity && { ...activity, guarded } });
    this.observer.begin(`${role.name}: ${turn.name}`);
    const task = await runProviderTask({ context, tasks, project: slug }, provider, request, {
      id,
      role: stage,
      signal,
      chooser: `\`foundry configure ${slug} --adapter NAME\``,
    }).catch((error: unknown) => {
      throw hasCode(error, 'FAILED_PRECONDITION') ? new Unanswered(messageOf(error)) : error;
    });
    if (isUncertain(task)) throw new Uncertain(`${task.id} is ${task.status}: ${task.error}`);
    for (const note of store.restore(guarded)) this.observer.line(note);
    await this.update({ activity });
    if (task.status === 'canceled') throw new Stopped();
    if (task.status === 'completed') return task.output;
    throw new Unanswered(`${task.error} (${task.status}); its log is ${tasks.files(id).log}`);
  }

  /** Runs the project's checks on the files as they stand. */
  async check(): Promise<Checked> {
    return this.checkIn(this.root, await keptTree(this.root));
  }

  /** The same in a fresh clone, after its setup, so that nothing can rest on a file that would not be committed. */
  async checkAfresh(): Promise<Checked> {
    const tree = await keptTree(this.root);
    return inFreshClone(this.root, tree, async (root) => {
      for (const command of gatesInFolder(root).setup) {
        const step = { name: 'setup', command, cwd: '.', timeout: TURN_SECONDS, required: true };
        this.observer.begin(`setup: ${commandText(command)}`);
        const { result } = await attended(this.context, this.signal, (supervision) =>
          runCheck(supervision, 'setup', step, new FolderPlace(root)),
        );
        if (!result.passed) return { results: [result], failures: describeFailures([result]), tree };
      }
      const checked = await this.checkIn(root, tree);
      return {
        ...checked,
        failures: checked.failures.map(
          (failure) => `In a fresh clone, without the files that git ignores, ${failure}`,
        ),
      };
    });
  }

  private async checkIn(root: string, tree: string): Promise<Checked> {
    const { context, signal, observer } = this;
    const { results, receipt } = await checkInPlace(context, {
      root,
      project: this.product.slug,
      gates: gatesInFolder(root).gates,
      receipts: context.receipts,
      signal,
      onCheck: ({ gate }) => observer.begin(`check ${gate.name}`),
    });
    if (receipt.tree !== tree)
      throw precondition(
        'files changed before the checks began; have git ignore what the setup writes, and run it again',
      );
    observer.line(`Checks: ${summarizeResults(results)}.`);
    const failures = receiptPassed(receipt) ? [] : describeFailures(results);
    if (!receiptPassed(receipt) && failures.length === 0)
      throw precondition('the product has no required check; add one to .foundry/project.json');
    return { results, failures, receipt, tree };
  }

  /** Commits the very tree that passed, with the same attestation as a task's. */
  async commit({ tree, receipt }: Checked, subject: string): Promise<{ receipt: string; commit: string }> {
    if (!receipt || !receiptPassed(receipt))
      throw new Error('only a tree that has passed its checks is committed');
    const { context, root } = this;
    const { source } = gatesInFolder(root);
    // An attestation names the commit that defines its checks, so the checks are committed first.
    await commitFiles(context, root, GATE_FILES, 'Record the checks');
    const commit = await commitOnBranch(context, root, tree, async (parent) => {
      const gates = { source, commit: parent };
      const claims = { item: this.product.id, parent, verdict: 'complete', gates, receipt, sandboxed: false };
      const attestation = await signed(context, { schema: ATTESTATION_SCHEMA, ...claims } as const);
      return `${subject}\n\n${formatAttestation(attestation, false)}`;
    });
    return { receipt: receipt.id, commit };
  }
}
