import { lstatSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect } from '@jest/globals';
import { Status } from 'nice-grpc';
import type { WorkItem } from '#domain/work-items/work-item';
import { TestFoundry } from './foundry';
import { atEnd } from './scratch';
import { until } from './wait';

const STORES = [
  'registry.json',
  'campaigns.json',
  'sentinels.json',
  'work-items.json',
  'work-items.segments',
  'pacing.json',
  'pacing-state.json',
  'events',
  'traces',
  'spend',
];

export const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'OK',
    (error) => Status[error.code],
  );

/** The real API service with no scheduler behind it, so that the items of a test stay as it wrote them. */
export class ContractServer {
  foundry!: TestFoundry;
  private process!: ReturnType<TestFoundry['launch']>;

  constructor() {
    beforeAll(async () => {
      this.foundry = await TestFoundry.prepare({ privateRedis: true });
      await this.start();
      atEnd(() => this.stop());
    });
    beforeEach(() => {
      for (const store of STORES) this.remove(store);
    });
  }

  get client() {
    return this.foundry.client;
  }

  get log(): string {
    return this.process.output.stdout;
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  seed(...items: WorkItem[]): void {
    this.foundry.write('work-items.json', { version: 1, items });
  }

  stored(file: string) {
    return JSON.parse(this.foundry.read(file));
  }

  remove(store: string): void {
    rmSync(join(this.foundry.home, store), { recursive: true, force: true });
  }

  /** A folder in a file's place cannot be read, not even by root. */
  makeUnreadable(store: string): void {
    this.remove(store);
    mkdirSync(join(this.foundry.home, store), { recursive: true });
  }

  /**
   * The store still reads, but the file system refuses the temporary file beside it, whose name would be
   * too long. Permissions would not do, since they do not bind root.
   */
  makeUnsavable(store: string): void {
    const [path, target] = [join(this.foundry.home, store), join(this.foundry.home, store.padEnd(250, 'x'))];
    renameSync(path, target);
    symlinkSync(target, path);
  }

  /** Expects the call to fail with `code`, to leave every store's bytes as they were, and to log no event. */
  async expectRefusal(code: string, call: () => Promise<unknown>): Promise<void> {
    const before = this.snapshot();
    expect(await codeOf(call())).toBe(code);
    expect(this.snapshot()).toEqual(before);
  }

  private snapshot() {
    const bytes = STORES.map((store) => join(this.foundry.home, store)).map((path) => {
      const present = lstatSync(path, { throwIfNoEntry: false });
      return present && lstatSync(realpathSync(path)).isFile() ? readFileSync(path, 'utf8') : undefined;
    });
    return { bytes, events: this.foundry.events().length };
  }

  private async start(): Promise<void> {
    this.process = this.foundry.launch(['serve', 'api']);
    await until(
      'the API answers',
      async () => this.log.includes('"started"') && (await codeOf(this.client.trace({}))) !== 'UNAVAILABLE',
    );
  }

  private async stop(): Promise<void> {
    this.process.child.kill();
    await this.process.finished;
  }
}
