const GITLINK = '160000';
export const SYMLINK = '120000';

/** One side of a change. A path that is absent there has the mode 000000. */
export interface Entry {
  mode: string;
  object: string;
}

export interface Change {
  /** In latin1, which keeps the bytes of a name that is not UTF-8. */
  path: string;
  status: string;
  before: Entry;
  after: Entry;
}

/** Reads the output of `git diff-index -z`. */
export function parseChanges(output: string): Change[] {
  const records = output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]+)\0/g);
  return [...records].map(
    ([, oldMode = '', mode = '', oldObject = '', object = '', status = '', path = '']) => ({
      path,
      status,
      before: { mode: oldMode, object: oldObject },
      after: { mode, object },
    }),
  );
}

/** The input of `git update-index -z --index-info` that gives each path one side of its change. */
export const indexInfo = (changes: readonly Change[], side: 'before' | 'after') =>
  Buffer.from(
    changes.map((each) => `${each[side].mode} ${each[side].object}\t${each.path}\0`).join(''),
    'latin1',
  );

export const asText = (path: string) => Buffer.from(path, 'latin1').toString();
export const pathList = (paths: readonly string[]) =>
  Buffer.from(paths.map((path) => `${path}\0`).join(''), 'latin1');

export const isWithin = (path: string, folders: readonly string[]) =>
  folders.some((folder) => `${path}/`.startsWith(`${folder}/`));

/** It adds a repository or moves a submodule, to a commit that perhaps nobody else has. */
export const linksRepository = ({ after }: Change) => after.mode === GITLINK;

export const isFile = ({ mode }: Entry) => mode.startsWith('100');

export const editsContent = ({ status, before, after }: Change) =>
  status === 'M' && before.mode === after.mode && isFile(before);

export const editsAttributes = ({ path }: Change) => /(^|\/)\.gitattributes$/.test(path);
