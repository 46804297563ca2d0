import { useMemo, useState, useSyncExternalStore } from 'react';
import type { ViewType } from 'react-diff-view';
import { useSearchParams } from 'wouter';
import { shortCommit } from '#domain/text';
import { Empty } from '../parts/states';
import { type Changes, FILES_AT_A_TIME, useCounted } from './changes';
import type { Comments } from './comments';
import { Counts, FileCard } from './file-card';
import { FileTree } from './file-tree';

const narrow = matchMedia('(max-width: 46rem)');

function followWidth(listener: () => void) {
  narrow.addEventListener('change', listener);
  return () => narrow.removeEventListener('change', listener);
}

const count = (number: number) => number.toLocaleString('en');

interface FilesProps {
  changes: Changes;
  weakened: readonly string[];
  comments?: Comments;
}

export function Files({ changes: shown, weakened, comments }: FilesProps) {
  const changes = useCounted(shown);
  const uncounted = useMemo(
    () => new Set(changes.files.slice(changes.files.length - changes.uncounted)),
    [changes],
  );
  const [search, setSearch] = useSearchParams();
  const isNarrow = useSyncExternalStore(followWidth, () => narrow.matches);
  const [wanted, setWanted] = useState(localStorage.getItem('diff-view'));
  const view: ViewType = wanted === 'split' || (wanted === null && !isNarrow) ? 'split' : 'unified';
  const [words, setWords] = useState('');
  const [onlyTests, setOnlyTests] = useState(false);
  const isTest = (file: Changes['files'][number]) => file.decides_checks || weakened.includes(file.path);
  const tests = changes.files.filter(isTest);
  const files = useMemo(
    () =>
      (onlyTests ? tests : changes.files).filter(({ path }) =>
        path.toLowerCase().includes(words.toLowerCase()),
      ),
    [changes, onlyTests, words, tests.length],
  );
  const place = files.findIndex(({ path }) => path === search.get('file'));
  const first = Math.max(0, place - (place % FILES_AT_A_TIME));
  const page = files.slice(first, first + FILES_AT_A_TIME);
  const choose = (file: string | undefined) =>
    file && setSearch({ ...Object.fromEntries(search), file }, { replace: true });
  const total = (key: 'added' | 'removed') => changes.files.reduce((sum, file) => sum + file[key], 0);
  if (changes.files.length === 0) return <Empty>It has changed no file.</Empty>;
  return (
    <section aria-label="Changes">
      <div className="section-head files-head">
        <h2>
          {count(changes.files.length)} {changes.files.length === 1 ? 'file' : 'files'}{' '}
          {uncounted.size > 0 ? (
            <span className="muted">counting lines…</span>
          ) : (
            <Counts added={total('added')} removed={total('removed')} />
          )}
        </h2>
        <span className="muted">
          tree <code>{shortCommit(changes.tree)}</code> ·{' '}
          <a
            href={`/api/items/${changes.item}/diff?from_tree=${changes.from_tree}&tree=${changes.tree}`}
            download={`${changes.item}.patch`}
          >
            Download the patch
          </a>
        </span>
        <div className="actions last">
          {tests.length > 0 && (
            <button type="button" aria-pressed={onlyTests} onClick={() => setOnlyTests(!onlyTests)}>
              Only tests ({count(tests.length)})
            </button>
          )}
          {(['unified', 'split'] as const).map((each) => (
            <button
              key={each}
              type="button"
              aria-pressed={each === view}
              onClick={() => {
                localStorage.setItem('diff-view', each);
                setWanted(each);
              }}
            >
              {each === 'split' ? 'Split' : 'Unified'}
            </button>
          ))}
        </div>
      </div>
      <div className="files">
        <div className="tree-pane">
          <input
            aria-label="Filter the files"
            placeholder="Filter the files"
            onChange={({ target }) => setWords(target.value)}
          />
          <FileTree
            key={String(isNarrow)}
            files={files}
            uncounted={uncounted}
            chosen={files[place]?.path}
            rowHeight={isNarrow ? 44 : 28}
            choose={choose}
          />
        </div>
        <div className="cards">
          {page.length === 0 && <Empty>No changed file has that in its path.</Empty>}
          {page.some((file) => uncounted.has(file)) && <Empty>Counting the lines of its files…</Empty>}
          {page
            .filter((file) => !uncounted.has(file))
            .map((file, number) => (
              <FileCard
                key={file.path}
                {...{ changes, file, view, comments }}
                isFirst={number === 0}
                isChosen={file === files[place]}
                isWeakened={weakened.includes(file.path)}
              />
            ))}
          <button type="button" hidden aria-keyshortcuts="[" onClick={() => choose(files[place - 1]?.path)} />
          <button type="button" hidden aria-keyshortcuts="]" onClick={() => choose(files[place + 1]?.path)} />
          {files.length > FILES_AT_A_TIME && (
            <div className="actions below">
              <span className="muted">
                Files {count(first + 1)} to {count(first + page.length)} of {count(files.length)}
              </span>
              <button
                type="button"
                disabled={first === 0}
                onClick={() => choose(files[first - FILES_AT_A_TIME]?.path)}
              >
                Previous files
              </button>
              <button
                type="button"
                disabled={files.at(-1) === page.at(-1)}
                onClick={() => choose(files[first + FILES_AT_A_TIME]?.path)}
              >
                Next files
              </button>
            </div>
          )}
        </div>
      </div>
    </section>
  );
}
