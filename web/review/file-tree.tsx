import { useVirtualizer } from '@tanstack/react-virtual';
import { useMemo, useRef, useState } from 'react';
import { treeRows } from '#domain/dashboard/review';
import type { ChangedFile } from '#proto/extensions';
import { Counts } from './file-card';

interface TreeProps {
  files: readonly ChangedFile[];
  uncounted: ReadonlySet<ChangedFile>;
  chosen: string | undefined;
  rowHeight: number;
  choose(path: string): void;
}

/** Only the rows in sight are drawn, since there may be thousands. */
export function FileTree({ files, uncounted, chosen, rowHeight, choose }: TreeProps) {
  const pane = useRef<HTMLDivElement>(null);
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const byPath = useMemo(() => new Map(files.map((file) => [file.path, file])), [files]);
  const rows = useMemo(() => treeRows([...byPath.keys()], closed), [byPath, closed]);
  const inSight = useVirtualizer({
    count: rows.length,
    getScrollElement: () => pane.current,
    estimateSize: () => rowHeight,
    overscan: 10,
  });
  const toggle = (folder: string) =>
    setClosed(
      new Set(closed.has(folder) ? [...closed].filter((each) => each !== folder) : [...closed, folder]),
    );
  return (
    <div ref={pane} className="tree">
      <ul aria-label="Changed files" style={{ height: inSight.getTotalSize() }}>
        {inSight.getVirtualItems().map(({ index, start }) => {
          const { path, name, depth } = rows[index] ?? { path: '', name: '', depth: 0 };
          const file = byPath.get(path);
          return (
            <li key={path} style={{ top: start, height: rowHeight }}>
              <button
                type="button"
                title={path}
                style={{ paddingLeft: `${0.5 + depth * 0.8}rem` }}
                aria-expanded={file ? undefined : !closed.has(path)}
                aria-current={path === chosen || undefined}
                onClick={() => (file ? choose(path) : toggle(path))}
              >
                <span className={`name ${file?.status ?? ''}`}>{name}</span>
                {file?.decides_checks && (
                  <span className={file.status === 'A' ? 'badge' : 'badge warn'}>test</span>
                )}
                {file && !file.binary && !uncounted.has(file) && <Counts {...file} />}
              </button>
            </li>
          );
        })}
      </ul>
    </div>
  );
}
