import { useEffect, useState } from 'react';
import { isWritten, type LineComment, placeOfComment } from '#domain/dashboard/review';
import { readDraft, writeDraft } from '../api/drafts';
import { commentsKey } from '../work-items/answers';

export interface Comments {
  all: LineComment[];
  /** Adds it, or replaces the one on the same line. */
  write(comment: LineComment): void;
  remove(comment: LineComment): void;
  clear(): void;
}

const isSameLine = (a: LineComment, b: LineComment) =>
  placeOfComment(a) === placeOfComment(b) && a.code === b.code;

/** An attempt's unsent comments. Every tab has the same ones. */
export function useComments(itemId: string): Comments {
  const key = commentsKey(itemId);
  const stored = () => readDraft<LineComment[]>(key) ?? [];
  const [all, setAll] = useState(() => stored().filter(isWritten));
  useEffect(() => {
    const follow = () => setAll(readDraft<LineComment[]>(key)?.filter(isWritten) ?? []);
    addEventListener('storage', follow);
    return () => removeEventListener('storage', follow);
  }, [key]);
  const save = (comments: LineComment[]) => {
    writeDraft(key, comments.length > 0 ? comments : undefined);
    setAll(comments);
  };
  const others = (comment: LineComment) =>
    stored().filter((each) => isWritten(each) && !isSameLine(each, comment));
  return {
    all,
    write: (comment) => save([...others(comment), comment]),
    remove: (comment) => save(others(comment)),
    clear: () => save([]),
  };
}
