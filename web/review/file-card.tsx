import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import type { ViewType } from 'react-diff-view';
import { imageTypeOf } from '#domain/dashboard/review';
import type { ChangedFile } from '#proto/extensions';
import { Loaded } from '../parts/states';
import { Badge } from '../parts/text';
import { type Changes, opensUnasked, patchPath, patchQuery } from './changes';
import type { Comments } from './comments';
import { Lines } from './lines';

const MODES: Record<string, string> = {
  '100644': 'a plain file',
  '100755': 'executable',
  '120000': 'a link',
  '160000': 'a submodule',
};

export const Counts = ({ added, removed }: { added: number; removed: number }) => (
  <span className="counts">
    <span className="added">+{added.toLocaleString('en')}</span>{' '}
    <span className="removed">−{removed.toLocaleString('en')}</span>
  </span>
);

function notesOn({ status, old_path, old_mode, new_mode, binary }: ChangedFile): string[] {
  const hasNewMode = status === 'A' ? new_mode !== '100644' : status !== 'D' && old_mode !== new_mode;
  const change = { A: 'new', D: 'deleted', R: `renamed from ${old_path}` }[status];
  return [change, hasNewMode && `now ${MODES[new_mode]}`, binary && 'binary'].flatMap((note) => note || []);
}

interface FileProps {
  changes: Changes;
  file: ChangedFile;
  view: ViewType;
  comments?: Comments;
  isFirst: boolean;
}

function Images({ changes: { item, from_tree, tree }, file }: FileProps) {
  const sides = [
    ...(file.status === 'A' ? [] : [{ name: 'Before', tree: from_tree, path: file.old_path }]),
    ...(file.status === 'D' ? [] : [{ name: 'After', tree, path: file.path }]),
  ];
  return (
    <div className="images">
      {sides.map(({ name, ...at }) => (
        <figure key={name}>
          <figcaption className="muted">{name}</figcaption>
          <img alt={`${name}: ${at.path}`} src={`/api/items/${item}/image?${new URLSearchParams(at)}`} />
        </figure>
      ))}
    </div>
  );
}

/** The viewer leaves git's mark out, and a line that only gains or loses its newline would look the same on both sides. */
function endsWithoutNewline(patch: string): string | undefined {
  const [before, after] = ['-', '+'].map((sign) => new RegExp(`\\n[${sign}][^\\n]*\\n\\\\ `).test(patch));
  if (before === after) return undefined;
  return after ? 'It now ends without a newline.' : 'It had no newline at its end.';
}

function Patch({ changes, file, view, comments }: FileProps) {
  const [isWhole, setIsWhole] = useState(false);
  const path = patchPath(changes, file, isWhole);
  return (
    <Loaded query={useQuery(patchQuery(path))}>
      {({ text, isCut }) => (
        <>
          <Lines path={file.path} patch={text} view={view} comments={comments} />
          {endsWithoutNewline(text) && <p className="file-note muted">{endsWithoutNewline(text)}</p>}
          {isCut && (
            <p className="file-note">
              The rest is too long for a page. <a href={path}>Read it as text</a>.
            </p>
          )}
          {!isWhole && /[MR]/.test(file.status) && (
            <button type="button" className="quiet whole" onClick={() => setIsWhole(true)}>
              Show the whole file
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}

/** Its patch is read when it comes near the window. Until then it keeps about as much room. */
function Body(props: FileProps) {
  const { file } = props;
  const body = useRef<HTMLDivElement>(null);
  const [isNear, setIsNear] = useState(props.isFirst);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (seen) => seen.some((each) => each.isIntersecting) && setIsNear(true),
      {
        rootMargin: '500px',
      },
    );
    if (body.current) observer.observe(body.current);
    return () => observer.disconnect();
  }, []);
  const [asText, setAsText] = useState(false);
  const lines = file.added + file.removed;
  return (
    <div ref={body} style={{ minHeight: `${Math.min(Math.max(file.added, file.removed), 60) * 1.3}rem` }}>
      {isNear && imageTypeOf(file.path) && (file.binary || /\.svg$/i.test(file.path)) && (
        <Images {...props} />
      )}
      {isNear && (lines > 0 || asText) && <Patch {...props} />}
      {file.binary && !imageTypeOf(file.path) && !asText && (
        <button type="button" className="quiet whole" onClick={() => setAsText(true)}>
          Show it as text
        </button>
      )}
    </div>
  );
}

export function FileCard(props: FileProps & { isChosen: boolean; isWeakened: boolean }) {
  const { file, isChosen, isWeakened } = props;
  const card = useRef<HTMLDetailsElement>(null);
  const [isOpen, setIsOpen] = useState(opensUnasked(file));
  useEffect(() => {
    if (!isChosen) return;
    setIsOpen(true);
    card.current?.scrollIntoView();
  }, [isChosen]);
  return (
    <details
      ref={card}
      className="panel file"
      open={isOpen}
      onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}
    >
      <summary>
        <code>{file.path}</code> {!file.binary && <Counts {...file} />}{' '}
        <span className="muted">{notesOn(file).join(' · ')}</span>{' '}
        {(isWeakened || file.decides_checks) && <TestMark file={file} isWeakened={isWeakened} />}
      </summary>
      {isOpen && <Body {...props} />}
    </details>
  );
}

/** A new test is good news. A changed one deserves a look, and most of all one that the work needs changed to pass. */
const TestMark = ({ file, isWeakened }: { file: ChangedFile; isWeakened: boolean }) =>
  isWeakened ? (
    <Badge of="failed" as="fails as on trunk" />
  ) : file.status === 'A' ? (
    <Badge of="new_test" />
  ) : (
    <Badge of="changed_test" as={file.status === 'D' ? 'deleted test' : undefined} />
  );
