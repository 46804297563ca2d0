import type { Provider } from '#domain/agents/provider';
import { hasCode, messageOf, precondition } from '#domain/errors';
import { commandText, type GateResult, summarizeResults } from '#domain/gates/gate';
import { sha256 } from '#domain/ids';
import type { Product } from '#domain/products/product';
import { corrected, describeFailures, framed } from '#domain/products/prompts';
import { GUARDED_FILES, type StageId } from '#domain/products/stages';
import { basisOf } from '#domain/products/standing';
import { DEFAULT_BUDGET, type ProviderRequest } from '#domain/providers/request';
import { isUncertain } from '#domain/providers/task';
import { AGENT_CAPABILITIES } from '#domain/providers/terms';
import { receiptPassed } from '#domain/receipts/receipt';
import type { Role } from '#domain/scoped/roles/role';
import { FolderPlace } from '#host/folder-place';
import { checkInPlace } from '#host/gates/check-in-place';
import { gatesInFolder } from '#host/gates/gate-config';
import { runCheck } from '#host/gates/run-check';
import { attended } from '#host/processes/attended';
import { Stopped } from '#host/processes/supervision';
import { commitOnBranch, inFreshClone, keptTree } from '#host/products/repository';
import type { ProductStore } from '#stores/products/product-store';
import { ProviderTaskStore } from '#stores/providers/task-store';
import type { Context } from '../context';
import { runProviderTask } from '../providers/run-task';
import { revisionsIn } from './observe';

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

interface Turn {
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
  receipt: string;
  tree: string;
}

/** One run of one stage, under the product's run lock. */
export class StageRun {
  readonly root: string;

  constructor(
    private readonly context: Context,
    private readonly store: ProductStore,
    public product: Product,
    readonly stage: StageId,
    private readonly cast: { provider: Provider; role: Role },
    readonly signal: AbortSignal,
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

  /** The specialist's answer. A turn that an earlier run of this round finished is not launched again. */
  async ask(turn: Turn): Promise<string> {
    if (this.signal.aborted) throw new Stopped();
    const tasks = new ProviderTaskStore(this.root);
    const key = JSON.stringify([this.product.round, this.stage, this.basis(), turn.name, turn.subject]);
    for (let launch = 1; ; launch++) {
      const id = `pt_${sha256(`${key}${launch}`).slice(0, 24)}`;
      const earlier = tasks.find(id);
      if (earlier && earlier.status !== 'completed') continue;
      return String(earlier ? earlier.output : await this.launch(tasks, id, turn));
    }
  }

  /** Asks, and asks once more if `accept` refuses the result. */
  async askUntilValid<T>(turn: Turn, accept: (answer: string) => T | Promise<T>): Promise<T> {
    const answer = await this.ask(turn);
    try {
      return await accept(answer);
    } catch (error) {
      if (!hasCode(error, 'INVALID_ARGUMENT', 'NOT_FOUND')) throw error;
      this.observer.line(`Refused: ${messageOf(error)}`);
      const request = corrected(turn.request, messageOf(error));
      return accept(await this.ask({ ...turn, name: `${turn.name}, corrected`, request }));
    }
  }

  private async launch(tasks: ProviderTaskStore, id: string, turn: Turn): Promise<unknown> {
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
        if (!result.passed)
          return { results: [result], failures: describeFailures([result]), receipt: '', tree };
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
    return { results, failures, receipt: receipt.id, tree };
  }

  /** Commits the very tree that passed. */
  commit({ tree, receipt }: Checked, subject: string): Promise<string> {
    return commitOnBranch(this.root, tree, `${subject}\n\nFoundry-Receipt: ${receipt}\n`);
  }
}
