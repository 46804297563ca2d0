import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { notFound } from '#domain/errors';
import { isLive, type ProviderTask } from '#domain/providers/task';
import type { Redact } from '#domain/secrets';
import { compareText } from '#domain/text';
import { namesIn, sizeOf } from '../files/atomic';
import { cannotSave, malformed, persisting, readStore, writeStore } from '../files/json-store';
import { readLines } from '../files/lines';
import { lockHolder, withLock } from '../files/lock';
import { ensurePrivateState, PRIVATE_STATE } from '../scoped/private-state';

const TASK_ID = /^pt_[0-9a-f]{24}$/;

/** A project's provider tasks, a folder for each. */
export class ProviderTaskStore {
  private readonly folder: string;

  constructor(readonly root: string) {
    this.folder = join(root, PRIVATE_STATE, 'adapter-tasks');
  }

  files(id: string) {
    const at = (name: string) => join(this.folder, id, name);
    return {
      record: at('task.json'),
      /** Held by the process that runs the task. */
      lock: at('runner.lock'),
      stop: at('stop'),
      sessions: at('sessions'),
      log: at('log'),
    };
  }

  /** A task whose runner has died reads as interrupted. */
  find(id: string): ProviderTask | undefined {
    const { record, lock } = this.files(id);
    // In this order, since a runner saves its result before it lets go.
    const attended = TASK_ID.test(id) && lockHolder(lock) !== undefined;
    if (!TASK_ID.test(id) || sizeOf(record) === 0) return undefined;
    const task = readStore(record, 1) as unknown as ProviderTask;
    if (task.id !== id || !task.request || !Array.isArray(task.attempts))
      throw malformed(record, 'it is no provider task');
    return isLive(task) && !attended && lockHolder(lock) === undefined
      ? { ...task, status: 'interrupted', error: 'the process that ran it has ended' }
      : task;
  }

  get(id: string): ProviderTask {
    const task = this.find(id);
    if (task) return task;
    throw notFound(`${this.root} has no provider task ${id}; \`foundry provider status\` lists them`);
  }

  list(): ProviderTask[] {
    return namesIn(this.folder)
      .flatMap((name) => this.find(name) ?? [])
      .sort((a, b) => compareText(a.created_at, b.created_at));
  }

  save(task: ProviderTask): Promise<void> {
    const { record } = this.files(task.id);
    return persisting(cannotSave(record), () => writeStore(record, task));
  }

  /** The lock under which tasks are counted and admitted. */
  admitting<T>(action: () => Promise<T>): Promise<T> {
    ensurePrivateState(this.root);
    return withLock(join(this.folder, 'admission.lock'), action);
  }

  /** Gathers what the adapter printed into one redacted log, and removes the originals. */
  keepLog(id: string, outputs: readonly string[], redact: Redact): void {
    const { log } = this.files(id);
    writeFileSync(log, '', { flag: 'a', mode: 0o600 });
    for (const path of outputs) {
      for (const { text } of readLines(path, 0, { unterminated: true }))
        appendFileSync(log, `${redact(text)}\n`);
      rmSync(path, { force: true });
    }
  }
}
