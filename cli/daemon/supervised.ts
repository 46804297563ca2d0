import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#domain/errors';
import { afterAwake } from '#stores/awake-clock';
import type { Logger } from '#stores/logger';

const RESTART_WAITS_MS = [100, 250, 500, 1000, 2000, 5000];
/** A process that lasted this long was not failing to start, so its replacement comes at once. */
const STABLE_AFTER_MS = 3000;
const STOP_WAIT_MS = 8000;

export interface Recipe {
  name: string;
  spawn(): ChildProcess;
  /** Rejects if the process ends first. */
  ready(child: ChildProcess): Promise<unknown>;
}

/** A child process that is replaced whenever it ends, until it is stopped. */
export class Supervised {
  private child: ChildProcess | undefined;
  private exited: Promise<unknown> = Promise.resolve();
  private stopping = false;

  constructor(
    private readonly recipe: Recipe,
    private readonly logger: Logger,
  ) {}

  /** Only a first start can fail for good: after that, trouble is waited out. */
  async start(): Promise<void> {
    await this.launch();
    void this.keepAlive();
  }

  async stop(): Promise<void> {
    this.stopping = true;
    await this.endChild();
  }

  private async launch(): Promise<void> {
    const child = this.recipe.spawn();
    this.child = child;
    this.exited = new Promise((resolve) =>
      child.once('exit', (code, signal) => resolve(signal ?? code)).on('error', resolve),
    );
    this.logger.info({ child: this.recipe.name, child_pid: child.pid }, 'started a process');
    try {
      await this.recipe.ready(child);
    } catch (error) {
      await this.endChild();
      throw error;
    }
  }

  private async keepAlive(): Promise<void> {
    for (let failures = 0; ; failures++) {
      const startedAt = performance.now();
      const exit = await this.exited;
      if (this.stopping) return;
      this.logger.warn({ child: this.recipe.name, exit }, 'a process ended, and is being replaced');
      if (performance.now() - startedAt > STABLE_AFTER_MS) failures = 0;
      await sleep(RESTART_WAITS_MS[failures] ?? RESTART_WAITS_MS.at(-1));
      if (this.stopping) return;
      await this.launch().catch((error) => this.logger.error({ child: this.recipe.name }, messageOf(error)));
    }
  }

  private async endChild(): Promise<void> {
    const { child } = this;
    child?.kill('SIGTERM');
    const cancelKill = afterAwake(STOP_WAIT_MS, () => child?.kill('SIGKILL'));
    await this.exited;
    cancelKill();
  }
}
