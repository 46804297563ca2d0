import { paragraphs } from '../markdown';
import { compareText, truncate } from '../text';

const IMAGE_TYPES = new Map(
  Object.entries({
    png: 'png',
    jpg: 'jpeg',
    jpeg: 'jpeg',
    gif: 'gif',
    webp: 'webp',
    avif: 'avif',
    svg: 'svg+xml',
    ico: 'x-icon',
  }),
);

export const extensionOf = (path: string) => /[^./]*$/.exec(path)?.[0].toLowerCase() ?? '';

export function imageTypeOf(path: string): string | undefined {
  const type = IMAGE_TYPES.get(extensionOf(path));
  return type && `image/${type}`;
}

/** These end a line for a compiler and not for git, or turn the text around, so code could pass for a comment. */
const DECEIVING = /\r(?!\n)|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

const codeOf = (character: string) =>
  `‹U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}›`;

/** The hunks of each file in a patch, without its header. A character that could deceive a reader is spelled out. */
export const hunkTextsIn = (patch: string) =>
  patch
    .replace(DECEIVING, codeOf)
    .split(/^diff --git .*$/m)
    .flatMap((part) => /^@@ .*/ms.exec(part)?.[0] ?? []);

export interface LineComment {
  path: string;
  line: number;
  /** The line is one that the work removed, and has its old number. */
  isRemoved: boolean;
  code: string;
  text: string;
}

export const isWritten = ({ text }: LineComment) => text.trim() !== '';

export const placeOfComment = ({ path, line, isRemoved }: Omit<LineComment, 'code' | 'text'>) =>
  isRemoved ? `${path}, removed line ${line}` : `${path}:${line}`;

/** The one note that an agent gets. Each comment quotes its line, since the numbers change as the agent edits. */
export function reviewNote(words: string, comments: readonly LineComment[]): string {
  const ordered = comments
    .filter(isWritten)
    .toSorted((a, b) => compareText(a.path, b.path) || a.line - b.line);
  return paragraphs(
    words.trim(),
    ...ordered.map(
      (comment) =>
        `${placeOfComment(comment)}\n> ${truncate(comment.code.trim(), 200)}\n${comment.text.trim()}`,
    ),
  );
}

export interface TreeRow {
  /** A folder's ends in a slash. */
  path: string;
  name: string;
  depth: number;
}

/** The rows of a file tree, for paths in git's order. A folder that holds only one folder shares its row. */
export function treeRows(
  paths: readonly string[],
  closed: ReadonlySet<string>,
  under = '',
  depth = 0,
): TreeRow[] {
  const groups = new Map<string, string[]>();
  for (const path of paths) {
    const key = path.slice(0, path.indexOf('/', under.length) + 1 || undefined);
    if (!groups.get(key)?.push(path)) groups.set(key, [path]);
  }
  return [...groups].flatMap(([key, inside]) => {
    const path = key.endsWith('/') ? sharedFolder(inside) : key;
    const row = { path, name: path.slice(under.length), depth };
    return path.endsWith('/') && !closed.has(path)
      ? [row, ...treeRows(inside, closed, path, depth + 1)]
      : [row];
  });
}

function sharedFolder(paths: readonly string[]): string {
  const folderOf = (path: string) => path.slice(0, path.lastIndexOf('/', path.length - 2) + 1);
  return paths.reduce(
    (folder, path) => {
      let shared = folder;
      while (!path.startsWith(shared)) shared = folderOf(shared);
      return shared;
    },
    folderOf(paths[0] ?? ''),
  );
}
