import { closeSync, fstatSync, openSync, readSync, type Stats } from 'node:fs';
import { ifPresent, namesIn } from '../files/atomic';
import { lockPathFor, withLock } from '../files/lock';
import type { Stores } from '../stores';
import { locatorFor, partsOf } from './home-files';

/** An open file keeps its bytes when it is replaced or deleted, and its noted size leaves out what is appended. */
export interface OpenFile {
  fd: number;
  stats: Stats;
}

export function openFile(path: string): OpenFile | undefined {
  const fd = ifPresent(() => openSync(path, 'r'));
  return fd === undefined ? undefined : { fd, stats: fstatSync(fd) };
}

const isStore = (name: string) => /^[^/]+\.json$/.test(name);
const LOG_FOLDERS = ['work-items.segments', 'events', 'spend'];
const isLogFile = (name: string) =>
  /^[^/]+\/[^/]+\.jsonl$/.test(name) && LOG_FOLDERS.includes(name.split('/')[0] ?? '');

const isMemoryJournal = (name: string) => /^memory\/[a-z0-9][a-z0-9_-]*\/journal\.jsonl$/.test(name);

/** Memory's writers are not made to wait, so a line may be half written, and the next writer may cut it off. */
function wholeLinesOf({ fd, stats }: OpenFile): number {
  const chunk = Buffer.alloc(64 * 1024);
  for (let end = stats.size; end > 0; end -= chunk.length) {
    const start = Math.max(0, end - chunk.length);
    const newline = chunk.subarray(0, readSync(fd, chunk, 0, end - start, start)).lastIndexOf('\n');
    if (newline !== -1) return start + newline + 1;
  }
  return 0;
}

/** The stores, the ledger's segments, the logs and memory's journals, as they all were at one moment. */
export class Cut {
  readonly files = new Map<string, OpenFile>();

  /** Whether a file by this name belongs to the cut, so that one which the cut lacks is newer than it. */
  static covers(name: string): boolean {
    return isStore(name) || isLogFile(name) || isMemoryJournal(name);
  }

  /** `look` runs at the same moment, while every writer waits. */
  take<T>({ home, log, memory }: Stores, look: () => T): Promise<T> {
    const locate = locatorFor(home);
    return withLock(lockPathFor(home.campaigns), () =>
      withLock(lockPathFor(home.ledger), () =>
        log.whileLocked(() => {
          // Before the stores, so that a loop's claim is never taken without the note that would release it.
          for (const key of memory.keys()) {
            const file = openFile(memory.journalOf(key).path);
            if (!file) continue;
            this.files.set(`memory/${key}/journal.jsonl`, file);
            file.stats.size = wholeLinesOf(file);
          }
          const logs = LOG_FOLDERS.flatMap((folder) =>
            namesIn(locate(folder)).map((name) => `${folder}/${name}`),
          );
          for (const name of [...partsOf(home), ...logs].filter(Cut.covers)) {
            const file = openFile(locate(name));
            if (file?.stats.isFile()) this.files.set(name, file);
            else if (file) closeSync(file.fd);
          }
          return look();
        }),
      ),
    );
  }

  close(): void {
    for (const { fd } of this.files.values()) closeSync(fd);
    this.files.clear();
  }
}
