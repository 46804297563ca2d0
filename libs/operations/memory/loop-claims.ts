import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { notFound } from '#domain/errors';
import type { FoundryEvent } from '#domain/events/event';
import { isObject, textAt } from '#domain/json';
import { memoryKeyOf } from '#domain/memory/keys';
import { claimLoop, releaseLoop } from '#domain/memory/loops';
import { Draft } from '#domain/memory/view';
import { shellWord, truncate } from '#domain/text';
import { namesIn } from '#stores/files/atomic';
import { cannotSave, persisting, readStore, writeStore } from '#stores/files/json-store';
import { withLock } from '#stores/files/lock';
import type { Context } from '../context';

/** The loop that a task's root names, if it names one. */
export const loopOf = ({ event_type, payload }: FoundryEvent) =>
  (event_type === 'execution_requested' && textAt(payload, 'memory_loop')?.trim()) || undefined;

/** The root with its loop's description, which is also its objective if it has none. */
export async function describingLoop(
  { memory }: Context,
  root: FoundryEvent,
  id: string,
): Promise<FoundryEvent> {
  const key = memoryKeyOf(root.project);
  const loop = await memory.read(key, (view) => view.get('open_loop', id));
  if (!loop)
    throw notFound(
      `${root.project} has no loop "${truncate(id, 80)}"; \`foundry memory state ${shellWord(key)}\` lists its open loops`,
    );
  const given = isObject(root.payload) ? root.payload : {};
  const hasObjective = given.prompt !== undefined && textAt(given, 'prompt')?.trim() !== '';
  const prompt = hasObjective ? given.prompt : loop.description;
  return {
    ...root,
    payload: { ...given, prompt, memory_loop: id, memory_loop_description: loop.description },
  };
}

interface Claim {
  project: string;
  loop: string;
  item: string;
}

const PREFIX = 'loop-claim.';
/** Says that a claim is being made for an item that the ledger may never get. */
const noteOf = ({ home }: Context, key: string) => join(home.root, `${PREFIX}${key}.json`);
const lockOf = ({ home }: Context, key: string) => join(home.locks, `${PREFIX}${key}.lock`);

/**
 * Claims a loop, and then admits its item. Both happen under one lock, so a note that its next holder finds is
 * from a submission that died, and the ledger tells whether that claim stands.
 */
export function whileClaiming<T>(context: Context, claim: Claim, admit: () => Promise<T>): Promise<T> {
  const key = memoryKeyOf(claim.project);
  return withLock(lockOf(context, key), async () => {
    await concludeClaim(context, key);
    // A resubmission claims nothing, whatever has become of the loop.
    if (context.ledger.read((ledger) => ledger.get(claim.item))) return admit();
    const note = noteOf(context, key);
    await persisting(cannotSave(note), async () => writeStore(note, { version: 1, ...claim }));
    try {
      await context.memory.change(key, { action: 'claim_loop' }, (draft) =>
        claimLoop(draft, claim.loop, { owner: claim.item }),
      );
      return await admit();
    } finally {
      await concludeClaim(context, key).catch((err: unknown) =>
        context.logger.warn({ err }, 'the claim of a loop will be looked at later'),
      );
    }
  });
}

/** For a dry run: refuses what a claim would refuse, on a draft that is thrown away. */
export async function checkClaim({ memory, ledger }: Context, { project, loop, item }: Claim): Promise<void> {
  if (ledger.read((view) => view.get(item))) return;
  await memory.read(memoryKeyOf(project), (view) =>
    claimLoop(new Draft(view, Date.now(), 0), loop, { owner: item }),
  );
}

async function concludeClaim(context: Context, key: string): Promise<void> {
  const note = readStore(noteOf(context, key), 1);
  const [loop, item] = [textAt(note, 'loop'), textAt(note, 'item')];
  if (loop === undefined || item === undefined) return;
  if (!context.ledger.read((ledger) => ledger.get(item)))
    await context.memory.change(key, { action: 'release_loop' }, (draft) => {
      if (draft.view.get('open_loop', loop)?.owner === item) releaseLoop(draft, loop);
    });
  rmSync(noteOf(context, key), { force: true });
}

/** The keys of the projects where a submission is claiming a loop, or died doing so. */
export const keysBeingClaimed = ({ home }: Context) =>
  namesIn(home.root).flatMap((name) =>
    name.startsWith(PREFIX) && name.endsWith('.json') ? name.slice(PREFIX.length, -'.json'.length) : [],
  );

export const releaseAbandonedClaim = (context: Context, key: string) =>
  withLock(lockOf(context, key), () => concludeClaim(context, key));
