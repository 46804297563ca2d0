import {
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '#domain/errors';
import { randomHex } from '#domain/ids';
import { isObject } from '#domain/json';
import { createFile, ifPresent, makeFolder, namesIn, tryReadJson } from '#stores/files/atomic';
import { deleteTree } from '../deletion';

export const DISCARDED = 'discarded-';

/** What a slot's files were checked out from. Anything that has changed since this was written is some process's doing. */
interface CheckoutNote {
  commit: string;
  /** A hash of the settings that decide how git writes files. */
  settings: string;
  caches: readonly string[];
}

/**
 * A numbered folder that one workspace holds at a time. It has that workspace's git folders and notes, and passes
 * two things on to the next: the files that nothing touched, and what setup made. Its path never changes.
 */
export class Slot {
  constructor(readonly folder: string) {}

  static all(slots: string): Slot[] {
    return namesIn(slots).flatMap((name) => (/^\d+$/.test(name) ? new Slot(join(slots, name)) : []));
  }

  static heldBy(slots: string, holder: string): Slot | undefined {
    return Slot.all(slots).find((slot) => slot.holder === holder);
  }

  /**
   * Takes the free slot that was used last, whose setup is the likeliest to fit; or else a new one. Slots with caches
   * are kept for holders that want them, since any other would clear them away.
   */
  static claim(slots: string, holder: string, { wantsCaches = false } = {}): Slot {
    makeFolder(slots);
    const mayHave = (slot: Slot) => wantsCaches || !slot.hasCaches;
    const used = Slot.all(slots)
      .filter(mayHave)
      .sort((a, b) => Number(b.hasCaches) - Number(a.hasCaches) || b.usedAt - a.usedAt);
    const free = used.find((slot) => slot.take(holder));
    if (free) return free;
    for (let number = 1; ; number++) {
      const slot = new Slot(join(slots, String(number)));
      mkdirSync(slot.folder, { recursive: true });
      if (mayHave(slot) && slot.take(holder)) return slot;
    }
  }

  /** Where the files wait for the next workspace, and where they stay while one needs a path that never changes. */
  get files(): string {
    // Tools such as Docker Compose name things after the folder, so no two slots have the same one.
    return this.part(`${basename(dirname(this.folder)).replace(/\..*/, '')}-${basename(this.folder)}`);
  }

  get gitFolder(): string {
    return this.part('git');
  }

  get savedSetup(): string {
    return this.part('setup');
  }

  /** All that belongs to its holder alone. */
  get notes(): string {
    return this.part('holder');
  }

  /** Whether its holder works on the files where they are, and has not moved them to a folder of its own. */
  get hasFilesInPlace(): boolean {
    return existsSync(join(this.notes, 'in-place'));
  }

  keepFilesInPlace(): void {
    createFile(join(this.notes, 'in-place'), '');
  }

  get noteFile(): string {
    return this.part('checked-out.json');
  }

  get note(): CheckoutNote | undefined {
    const note = tryReadJson(this.noteFile);
    return isObject(note) && note.version === 1 ? (note as unknown as CheckoutNote) : undefined;
  }

  get hasCaches(): boolean {
    return Boolean(this.note?.caches.length);
  }

  /** It is not synced, since its loss only costs a checkout. */
  noteCheckout(note: CheckoutNote): void {
    writeFileSync(this.noteFile, JSON.stringify({ version: 1, ...note }));
  }

  /** The folder of the workspace that holds it. */
  get holder(): string | undefined {
    return ifPresent(() => readlinkSync(this.claimLink));
  }

  get usedAt(): number {
    const stats = lstatSync(this.claimLink, { throwIfNoEntry: false });
    return (stats ?? statSync(this.folder, { throwIfNoEntry: false }))?.mtimeMs ?? 0;
  }

  /** Making a link is atomic, so of several workers one gets it. */
  take(holder: string): boolean {
    try {
      symlinkSync(holder, this.claimLink);
      return true;
    } catch (error) {
      if (hasCode(error, 'EEXIST', 'ENOENT')) return false;
      throw error;
    }
  }

  async forgetFiles(): Promise<void> {
    for (const path of [this.noteFile, this.files, this.gitFolder]) await deleteTree(path);
  }

  /** Its files must have been cleaned. All else of its holder's goes, also what a process put beside the files. */
  async release(): Promise<void> {
    const passedOn = [this.files, this.gitFolder, this.savedSetup, this.noteFile, this.claimLink];
    for (const path of namesIn(this.folder).map((name) => this.part(name)))
      if (!passedOn.includes(path)) await deleteTree(path);
    rmSync(this.claimLink);
  }

  /** For its holder. It is moved first, so that nobody takes it half deleted. What cannot be deleted now is pruned later. */
  async discard(): Promise<void> {
    const discarded = join(dirname(this.folder), DISCARDED + randomHex(16));
    renameSync(this.folder, discarded);
    await deleteTree(discarded).catch(() => {});
  }

  private get claimLink(): string {
    return this.part('held-by');
  }

  private part(name: string): string {
    return join(this.folder, name);
  }
}
