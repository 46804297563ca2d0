import { isTerminal, type MemoryDue, type WorkItem } from './work-item';

/** A workflow may also name a commit, but only a task's landing was checked and reviewed. */
export const landedATask = ({ state, kind, disposition }: WorkItem) =>
  state === 'landed' &&
  disposition?.landed_commit !== undefined &&
  kind !== 'workflow' &&
  (kind !== 'maintenance' || disposition.verdict !== undefined);

const anythingDue = (due: MemoryDue): MemoryDue | undefined =>
  due.defect || due.landing || due.undone || due.claim ? due : undefined;

/** What an item that has just settled owes memory, with any defect that it still owed. */
export const dueAfterSettling = (item: WorkItem, defect: MemoryDue['defect']) =>
  anythingDue({
    defect: defect ?? item.memory_due?.defect,
    landing: landedATask(item) || undefined,
    claim: (item.memory_loop !== undefined && isTerminal(item)) || undefined,
  });

/** Only what was written is struck off, since the item may have settled again meanwhile. */
export function withoutDue(item: WorkItem, written: MemoryDue): WorkItem {
  const left = Object.entries(item.memory_due ?? {}).filter(([key]) => !written[key as keyof MemoryDue]);
  return { ...item, memory_due: anythingDue(Object.fromEntries(left)) };
}
