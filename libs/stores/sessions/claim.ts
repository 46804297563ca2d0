import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { textAt } from '#domain/json';
import { shellWord } from '#domain/text';
import { readStore, writeStore } from '../files/json-store';
import { PRIVATE_STATE } from '../scoped/private-state';

const pathIn = (root: string) => join(root, PRIVATE_STATE, 'managed-claim.json');

/** The managed session that has the project's Builder work. It is kept in the project, so that it holds whatever the storage. */
export function claimOn(root: string): { session: string; storage: string } | undefined {
  const claim = readStore(pathIn(root), 1);
  const session = textAt(claim, 'session');
  return session === undefined ? undefined : { session, storage: textAt(claim, 'storage') ?? '' };
}

export const claimProject = (root: string, session: string, storage: string) =>
  writeStore(pathIn(root), { version: 1, session, storage });

export const releaseProject = (root: string) => rmSync(pathIn(root), { force: true });

export function refuseIfClaimed(root: string, bySession?: string): void {
  const claim = claimOn(root);
  if (claim && claim.session !== bySession)
    throw precondition(
      `the managed session ${claim.session} has claimed this project; stop it, and run \`foundry session release --storage ${shellWord(claim.storage)}\``,
    );
}
