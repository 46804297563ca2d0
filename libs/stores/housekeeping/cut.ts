import { closeSync, fstatSync, openSync, type Stats } from 'node:fs';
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

/** The stores, the ledger's segments and the logs, as they all were at one moment. */
export class Cut {
  readonly files = new Map<string, OpenFile>();

  /** Whether a file by this name belongs to the cut, so that one which the cut lacks is newer than it. */
  static covers(name: string): boolean {
    return isStore(name) || isLogFile(name);
  }

  /** `look` runs at the same moment, while every writer waits. */
  take<T>({ home, log }: Stores, look: () => T): Promise<T> {
    const locate = locatorFor(home);
    return withLock(lockPathFor(home.campaigns), () =>
      withLock(lockPathFor(home.ledger), () =>
        log.whileLocked(() => {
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
