import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decodeTime, isValid } from 'ulid';
import { parseFrontmatter } from '#domain/documents/frontmatter';
import { notFound } from '#domain/errors';
import { flatName } from '#domain/flows/branches';
import { withoutTokens } from '#domain/flows/token';
import { textAt, tryParseJson } from '#domain/json';
import { compareText } from '#domain/text';
import { namesIn, readIfPresent, replaceFile } from '../files/atomic';
import { ifPossible } from '../files/if-possible';
import { existsWithoutLinks } from '../scoped/plain-files';
import { IGNORE_EVERYTHING } from '../scoped/private-state';

const SNAPSHOTS = '.snapshots';
const PARTS = ['README.md', 'work', 'diff.patch', 'trace.jsonl'];
const [LONGEST_ARGUMENT, KEPT_AT_EACH_END] = [4096, 256];

function ignoredFolder(root: string, name: string): string {
  existsWithoutLinks(root, name);
  mkdirSync(join(root, name), { recursive: true });
  if (!existsSync(join(root, name, '.gitignore')))
    writeFileSync(join(root, name, '.gitignore'), IGNORE_EVERYTHING);
  return join(root, name);
}

const tracePath = (root: string, branch: string) =>
  join(ignoredFolder(root, '.foundry/trace'), `${flatName(branch)}.jsonl`);

export const readTrace = (root: string, branch: string) => readIfPresent(tracePath(root, branch)) ?? '';
export const clearTrace = (root: string, branch: string) => writeFileSync(tracePath(root, branch), '');

/** It never fails the call that it records. */
export function appendTrace(
  root: string,
  branch: string,
  row: { args: unknown } & Record<string, unknown>,
): void {
  const shorten = (_key: string, value: unknown) =>
    typeof value === 'string' && value.length > LONGEST_ARGUMENT
      ? `${value.slice(0, KEPT_AT_EACH_END)}…${value.slice(-KEPT_AT_EACH_END)}`
      : value;
  try {
    appendFileSync(
      tracePath(root, branch),
      `${withoutTokens(JSON.stringify({ ...row, args: JSON.parse(JSON.stringify(row.args, shorten)) }))}\n`,
    );
  } catch {}
}

/** The snapshot appears whole, or not at all. */
export function writeSnapshot(
  root: string,
  runId: string,
  files: Record<string, string | Uint8Array>,
): string {
  const staging = join(ignoredFolder(root, SNAPSHOTS), '.writing');
  rmSync(staging, { recursive: true, force: true });
  mkdirSync(join(staging, 'work'), { recursive: true });
  for (const [name, content] of Object.entries(files)) replaceFile(join(staging, name), content);
  renameSync(staging, join(dirname(staging), runId));
  return `${SNAPSHOTS}/${runId}`;
}

const idsIn = (root: string) => namesIn(join(root, SNAPSHOTS)).filter((name) => !name.startsWith('.'));
const timeOf = (runId: string) => (isValid(runId.slice(-26)) ? decodeTime(runId.slice(-26)) : undefined);

function folderOf(root: string, runId: string): string {
  if (!idsIn(root).includes(runId))
    throw notFound(`there is no snapshot "${runId.slice(0, 200)}"; list them for their ids`);
  return join(root, SNAPSHOTS, runId);
}

export function showSnapshot(root: string, runId: string) {
  const folder = folderOf(root, runId);
  const [readme = '', patch = '', trace = ''] = ['README.md', 'diff.patch', 'trace.jsonl'].map((name) =>
    readIfPresent(join(folder, name))?.toString(),
  );
  const hunks = patch
    .split(/^diff --git /m)
    .slice(1)
    .map((file) =>
      file
        .split(/^@@.*$/m)
        .slice(1)
        .join(''),
    );
  const count = (pattern: RegExp) => hunks.reduce((sum, text) => sum + (text.match(pattern)?.length ?? 0), 0);
  const times = trace
    .split('\n')
    .filter(Boolean)
    .map((line) => textAt(tryParseJson(line), 'ts') ?? null);
  return {
    runId,
    readme,
    metadata: metadataOf(readme),
    diff: { files: hunks.length, insertions: count(/^\+/gm), deletions: count(/^-/gm) },
    trace: { lineCount: times.length, firstTs: times[0] ?? null, lastTs: times.at(-1) ?? null },
    missing: PARTS.filter((part) => !existsSync(join(folder, part))),
  };
}

const metadataOf = (readme: string) =>
  ifPossible(() => parseFrontmatter<Record<string, string>>('README.md', readme, { type: 'object' }).data) ??
  {};

export const listSnapshots = (root: string) =>
  idsIn(root)
    .sort((a, b) => (timeOf(b) ?? 0) - (timeOf(a) ?? 0) || compareText(a, b))
    .map((runId) => {
      const { metadata, missing } = showSnapshot(root, runId);
      return { ...metadata, runId, ...(missing.length > 0 && { error: 'incomplete', missing }) };
    });

/** Without `confirm` it only says which would go. */
export function deleteSnapshots(root: string, runIds: readonly string[], confirm = false) {
  const folders = runIds.map((runId) => folderOf(root, runId));
  if (!confirm) return { ok: false, error: 'nothing was deleted; confirm it', planned: runIds };
  for (const folder of folders) rmSync(folder, { recursive: true });
  return { ok: true, removed: runIds };
}

export const snapshotsOlderThan = (root: string, days: number) =>
  idsIn(root).filter((runId) => (timeOf(runId) ?? Number.POSITIVE_INFINITY) < Date.now() - days * 86_400_000);
