import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { notFound, precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { textAt } from '#domain/json';
import { LEASE_MS, type ManagedSession } from '#domain/sessions/session';
import { timestamp } from '#domain/time';
import { namesIn, replaceFile } from '../files/atomic';
import { cannotSave, persisting, readStore, writeStore } from '../files/json-store';
import { withLock } from '../files/lock';
import { loadSealed, sealed } from '../scoped/sealed';

/** One project's managed sessions, in private storage. Each has a numbered folder, and the last is the current one. */
export class SessionStore {
  private readonly folder: string;
  /** Held by the process that runs a turn. */
  readonly runnerLock: string;

  constructor(
    readonly storage: string,
    readonly project: string,
  ) {
    this.folder = join(storage, sha256(project).slice(0, 24));
    this.runnerLock = join(this.folder, 'runner.lock');
  }

  all(): ManagedSession[] {
    return namesIn(this.folder)
      .filter((name) => existsSync(join(this.folder, name, 'session.json')))
      .map((name) => {
        const loaded = loadSealed<ManagedSession>(this.folder, `${name}/session.json`);
        if (loaded.status === 'ok') return loaded.value;
        throw precondition(`the session in ${this.folder} cannot be opened: ${loaded.problem}`);
      });
  }

  current(): ManagedSession {
    const session = this.all().at(-1);
    if (session) return session;
    throw notFound(
      `${this.storage} has no session of ${this.project}; begin one with \`foundry session start\``,
    );
  }

  save(session: ManagedSession): Promise<void> {
    const path = join(this.folder, session.id, 'session.json');
    return persisting(cannotSave(path), () => replaceFile(path, sealed(session)));
  }

  locked<T>(action: () => Promise<T>): Promise<T> {
    return withLock(join(this.folder, 'session.lock'), action);
  }

  /** A read-modify-write. `change` may give the session back as it is. */
  update(
    change: (session: ManagedSession) => ManagedSession | Promise<ManagedSession>,
  ): Promise<ManagedSession> {
    this.current();
    return this.locked(async () => {
      const before = this.current();
      const after = await change(before);
      if (after !== before) await this.save(after);
      return after;
    });
  }

  /** The files of the session's latest turn. */
  execution({ id, turns_used }: ManagedSession) {
    const folder = join(this.folder, id, `turn-${turns_used}`);
    return {
      folder,
      stop: `${folder}.stop`,
      lease: `${folder}.lease.json`,
      home: join(this.folder, id, 'home'),
    };
  }

  renewLease(session: ManagedSession): void {
    writeStore(this.execution(session).lease, { version: 1, expires_at: timestamp(Date.now() + LEASE_MS) });
  }

  leaseEnd(session: ManagedSession): string | undefined {
    return textAt(readStore(this.execution(session).lease, 1), 'expires_at');
  }
}
