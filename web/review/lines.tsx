import { type KeyboardEvent, useMemo, useRef, useState } from 'react';
import {
  type ChangeData,
  type ChangeEventArgs,
  Decoration,
  Diff,
  type GutterOptions,
  getChangeKey,
  Hunk,
  type HunkData,
  parseDiff,
  type ViewType,
} from 'react-diff-view';
import { hunkTextsIn, type LineComment, placeOfComment } from '#domain/dashboard/review';
import type { Comments } from './comments';
import { highlight } from './highlight';

const LINES_AT_A_TIME = 2500;

/** Only the hunks are given to the library, since it misreads a header with an unusual name. */
const hunksIn = (patch: string) =>
  hunkTextsIn(patch).flatMap(
    (body) => parseDiff(`--- a/a\n+++ b/a\n${body}`, { nearbySequences: 'zip' })[0]?.hunks ?? [],
  );

function firstLines(hunks: readonly HunkData[], most: number): HunkData[] {
  let left = most;
  return hunks.flatMap((hunk) => {
    const changes = hunk.changes.slice(0, Math.max(0, left));
    left -= changes.length;
    return changes.length > 0 ? { ...hunk, changes } : [];
  });
}

const commentOn = (path: string, change: ChangeData): LineComment => ({
  path,
  line: change.type === 'normal' ? change.newLineNumber : change.lineNumber,
  isRemoved: change.type === 'delete',
  code: change.content,
  text: '',
});

function CommentBox({ comment, comments }: { comment: LineComment; comments: Comments }) {
  const place = placeOfComment(comment);
  return (
    <div className="line-comment actions composer">
      <textarea
        rows={1}
        // biome-ignore lint/a11y/noAutofocus: an empty one has just been asked for
        autoFocus={comment.text === ''}
        aria-label={`Comment on ${place}`}
        placeholder="Your comment"
        value={comment.text}
        onChange={({ target }) => comments.write({ ...comment, text: target.value })}
      />
      <button
        type="button"
        className="quiet"
        aria-label={`Remove the comment on ${place}`}
        onClick={() => comments.remove(comment)}
      >
        Remove
      </button>
    </div>
  );
}

/** A file is one stop for the Tab key, and the arrow keys move between its lines. */
function moveBetweenLines({ key, currentTarget }: KeyboardEvent<HTMLElement>): boolean {
  const lines = [
    ...(currentTarget.closest('table')?.querySelectorAll<HTMLElement>('.diff-gutter button') ?? []),
  ];
  const by = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (by) lines[lines.indexOf(currentTarget) + by]?.focus();
  return by !== undefined;
}

interface LinesProps {
  path: string;
  patch: string;
  view: ViewType;
  /** Unset where no agent could be given them. */
  comments?: Comments;
}

export function Lines({ path, patch, view, comments }: LinesProps) {
  const [most, setMost] = useState(LINES_AT_A_TIME);
  const all = useMemo(() => hunksIn(patch), [patch]);
  const hunks = useMemo(() => firstLines(all, most), [all, most]);
  const tokens = useMemo(() => highlight(hunks, path), [hunks, path]);
  const changes = hunks.flatMap((hunk) => hunk.changes);
  const hidden = all.reduce((sum, hunk) => sum + hunk.changes.length, 0) - changes.length;
  const changeOf = ({ line, isRemoved, code }: LineComment) =>
    changes.find((change) => {
      const there = commentOn(path, change);
      return there.line === line && there.isRemoved === isRemoved && there.code === code;
    });
  const own = comments?.all.filter((comment) => comment.path === path) ?? [];
  const widgets = Object.fromEntries(
    own.flatMap((comment) => {
      const change = changeOf(comment);
      return change && comments
        ? [[getChangeKey(change), <CommentBox key="box" comment={comment} comments={comments} />]]
        : [];
    }),
  );

  // The library draws every line again when one of these changes, which must not happen at each key of a comment.
  const begin = useRef((_change: ChangeData) => {});
  begin.current = (change) => getChangeKey(change) in widgets || comments?.write(commentOn(path, change));
  const takesComments = comments !== undefined;
  const commenting = useMemo(() => {
    const renderGutter = ({ change, side, renderDefault }: GutterOptions) =>
      side === (change.type === 'delete' ? 'old' : 'new') ? (
        <button
          type="button"
          tabIndex={change === hunks[0]?.changes[0] ? 0 : -1}
          aria-label={`Comment on ${placeOfComment(commentOn(path, change))}`}
          onClick={() => begin.current(change)}
          onKeyDown={(event) => moveBetweenLines(event) && event.preventDefault()}
        >
          {renderDefault()}
        </button>
      ) : (
        renderDefault()
      );
    // A line's number is too small for a finger, so there the whole line serves.
    const onClick = ({ change }: ChangeEventArgs) =>
      change && matchMedia('(pointer: coarse)').matches && begin.current(change);
    return takesComments ? { renderGutter, codeEvents: { onClick } } : {};
  }, [takesComments, hunks, path]);

  const kinds = new Set(changes.map(({ type }) => type));
  return (
    <>
      <Diff
        diffType="modify"
        viewType={kinds.size === 1 ? 'unified' : view}
        hunks={hunks}
        tokens={tokens}
        widgets={widgets}
        optimizeSelection
        {...commenting}
      >
        {(shown) =>
          shown.flatMap((hunk, place) => [
            ...(place > 0 || hunk.newStart > 1
              ? [<Decoration key={`above ${hunk.content}`}>{hunk.content}</Decoration>]
              : []),
            <Hunk key={hunk.content} hunk={hunk} />,
          ])
        }
      </Diff>
      {hidden > 0 && (
        <p className="file-note">
          <button type="button" onClick={() => setMost(most + LINES_AT_A_TIME)}>
            Show more: {hidden.toLocaleString('en')} lines are left
          </button>
        </p>
      )}
    </>
  );
}
