import { messageOf, precondition } from '#domain/errors';
import { openProduct, type Shelf } from '#operations/products/catalog';
import { stopProduct } from '#operations/products/controls';
import { productView } from '#operations/products/observe';
import { runStage } from '#operations/products/run-stage';
import type { ProductStore } from '#stores/products/product-store';
import { plain, plainLine } from '../output/terminal';
import { describeNext, type Spelling } from '../products/render';

const withSlash: Spelling = (verb, flags) => `/${verb}${flags ? ` ${flags}` : ''}`;

/** What the interactive terminal remembers between commands: the selected product, the run, and what was shown. */
export class Desk {
  selected: { store: ProductStore; slug: string } | undefined;
  /** The only revision that `/approve` may approve. */
  shownRevision: string | undefined;
  private run: { root: string; slug: string; stop: AbortController; ended: Promise<void> } | undefined;

  constructor(
    readonly shelf: Shelf,
    readonly say: (text: string) => void,
    /** The flags that name the daemon. */
    readonly daemonFlags: readonly string[],
  ) {}

  get runningSlug(): string | undefined {
    return this.run?.slug;
  }

  get store(): ProductStore {
    if (this.selected) return this.selected.store;
    throw precondition('no product is selected; choose one with /use, or begin one with /new');
  }

  select(given: string): void {
    const store = openProduct(this.shelf, given);
    this.selected = { store, slug: store.load().slug };
    this.shownRevision = undefined;
  }

  async sayWithNext(message: string, store = this.store): Promise<void> {
    this.say(`${plain(message)}\n${describeNext(await productView(store), withSlash)}`);
  }

  /** Returns at once. The run goes on, stage after stage, until one fails or needs the owner. */
  startRun(): void {
    if (this.run) throw precondition(`${this.run.slug} is running; wait, or /stop it`);
    const { store } = this;
    const stop = new AbortController();
    const ended = this.runToBoundary(store, stop.signal)
      .catch((error: unknown) => messageOf(error))
      .then((lastWords) => {
        this.run = undefined;
        return this.sayWithNext(lastWords, store);
      })
      .catch((error: unknown) => this.say(plainLine(messageOf(error))));
    this.run = { root: store.root, slug: store.load().slug, stop, ended };
  }

  private async runToBoundary(store: ProductStore, signal: AbortSignal): Promise<string> {
    const observer = {
      begin: (activity: string) => this.say(plainLine(`… ${activity}`)),
      line: (text: string) => this.say(plainLine(text)),
    };
    for (;;) {
      const { success, message } = await runStage(this.shelf.context, store, observer, signal);
      if (!success || signal.aborted || (await productView(store)).next_step !== 'run') return message;
      observer.line(message);
    }
  }

  /** Stops this terminal's run, and returns once its processes have ended. */
  async stopOwnRun(): Promise<void> {
    const { run } = this;
    if (!run) return;
    if (!run.stop.signal.aborted) this.say(`Stopping ${run.slug}…`);
    run.stop.abort();
    await run.ended;
  }

  /** Stops the selected product's run, which may be another process's, or else this terminal's. */
  async stopSelected(): Promise<void> {
    const { store } = this;
    if (this.run && (this.run.root === store.root || !store.isRunning())) await this.stopOwnRun();
    else await this.sayWithNext(await stopProduct(store));
  }
}
