import { existsSync } from 'node:fs';
import { messageOf, precondition } from '#domain/errors';
import { canonicalJson } from '#domain/json';
import { checkMemoryKey, memoryKeyOf } from '#domain/memory/keys';
import { type Naming, type Owner, placeMemory } from '#domain/memory/ownership';
import type { Project } from '#domain/registry/project';
import { identifyRepository } from '#host/git/repository-identity';
import { type Checkout, checkoutAt } from '#host/git/working-tree';
import type { Context } from '../context';
import { unknownProject } from './call';

const registeredKeys = ({ registry }: Context) => registry.list().map(({ name }) => memoryKeyOf(name));

/** The key of a checkout that goes by this name. A memory that it had under another name is moved there. */
export async function keyOfCheckout(context: Context, name: string, checkout: Checkout, naming: Naming) {
  const { memory } = context;
  const { ownership } = memory;
  const wanted = memoryKeyOf(name);
  if (!checkout.inGit) return wanted;
  const repository = await identifyRepository(checkout, ownership.read().owners);
  const decide = () => {
    const { owners } = ownership.read();
    const situation = {
      owners,
      registered: registeredKeys(context),
      hasMemory: (key: string) => memory.journalOf(key).size > 0,
      isGone: (path: string) => !existsSync(path),
    };
    const { key, moves, owns } = placeMemory(situation, wanted, repository, naming);
    const owner = { key, ...repository };
    const isKnown = owners.some((each) => canonicalJson(each) === canonicalJson(owner));
    return { key, moves, owner: owns && (moves.length > 0 || !isKnown) ? owner : undefined };
  };
  const record = async () => {
    const { key, moves, owner } = decide();
    for (const { from, to } of moves) await memory.move(from, to);
    const matters = (each: Owner) =>
      existsSync(each.path) || memory.has(each.key) || registeredKeys(context).includes(each.key);
    const others = ownership.read().owners.filter((each) => each.key !== key && matters(each));
    if (owner) ownership.save({ owners: [...others, owner] });
    return key;
  };
  // Mostly nothing has changed, and then nothing is locked or written.
  const { key, moves, owner } = decide();
  if (!owner) return key;
  return ownership.whileLocked(record).catch((error: unknown) => {
    if (moves.length > 0) throw error;
    // A full disk must not keep a client from its tools. Its next start tries again.
    context.logger.warn({ project: name }, `the owner of a memory was not recorded: ${messageOf(error)}`);
    return key;
  });
}

/** For changes of the registry, which must not fail for memory's sake. */
export async function tieMemoryTo(context: Context, { name, path }: Project, naming: Naming): Promise<void> {
  try {
    if (existsSync(path)) await keyOfCheckout(context, name, await checkoutAt(path), naming);
  } catch (error) {
    context.logger.warn({ project: name }, `memory was not tied to its repository: ${messageOf(error)}`);
  }
}

/** The operator's word that a memory is another name's, where Foundry cannot tell. */
export function renameMemory(context: Context, from: string, name: string): Promise<string> {
  const { memory } = context;
  const to = checkMemoryKey(memoryKeyOf(name));
  return memory.ownership.whileLocked(async () => {
    if (!memory.keys().includes(from)) throw unknownProject(context, from);
    if (registeredKeys(context).includes(from))
      throw precondition(
        `${from} is the key of a registered project; remove that and add it under the new name, and its memory follows`,
      );
    const others = memory.ownership.read().owners.filter(({ key }) => key !== from);
    await memory.move(from, to);
    // Its former repository would otherwise take it back.
    memory.ownership.save({ owners: others });
    return to;
  });
}
