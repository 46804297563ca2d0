import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Mirror } from './mirror';
import { Slot } from './slot';
import { removeTouched } from './touched';

/** As many as a busy project's tasks need side by side. */
const MOST_FREE_SLOTS = 8;

/** Whether a checkout can build on the slot's files, and write only those that differ. */
export async function hasFilesFor(
  slot: Slot,
  { git }: Mirror,
  { commit, settings }: { commit: string; settings: string },
): Promise<boolean> {
  const { note } = slot;
  if (note?.settings !== settings || !isFolder(slot.files)) return false;
  // git does not write a file again because its attributes have changed.
  const paths = [':(glob)**/.gitattributes', '.gitmodules'];
  return (await git.ask(['diff-tree', '-r', '--quiet', note.commit, commit, '--', ...paths])) !== undefined;
}

/** Frees a slot, with only those files that nothing has touched since git wrote them, its caches and setup's `outputs`. */
export async function handOn(slot: Slot, outputs: readonly string[]): Promise<void> {
  const free = Slot.all(dirname(slot.folder)).filter(({ holder }) => holder === undefined);
  if (free.length >= MOST_FREE_SLOTS) return slot.discard();
  try {
    const { note } = slot;
    const cleaned =
      note &&
      isFolder(slot.files) &&
      (await removeTouched(slot.files, slot.noteFile, [...note.caches, ...outputs]));
    if (!cleaned) await slot.forgetFiles();
    await slot.release();
  } catch {
    // A slot only saves time, so one that cannot be cleaned is given up.
    await slot.discard();
  }
}

const isFolder = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
