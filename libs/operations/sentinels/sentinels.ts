import { messageOf } from '#domain/errors';
import { rootEventFrom } from '#domain/events/emission';
import { isWorkflowRoot } from '#domain/events/event';
import {
  checkRemovable,
  editSentinel,
  emissionOf,
  findSentinel,
  missingDefaults,
  newSentinel,
  type Sentinel,
  type SentinelChange,
  setEnabled,
} from '#domain/sentinels/sentinel';
import { checkProviderNames } from '../agents/providers';
import type { Context } from '../context';
import { admissionOf, checkedAdmissionOf, checkReviewer, emit } from '../events/emit';

export const showSentinel = ({ sentinels }: Context, name: string) =>
  findSentinel(sentinels.read().sentinels, name);

/** Adds the defaults that are missing, and leaves every other entry as its owner made it. */
export async function seedSentinels({ sentinels: store, logger }: Context): Promise<void> {
  const withDefaults = ({ sentinels }: { sentinels: Sentinel[] }) => {
    const missing = missingDefaults(sentinels, Date.now());
    return missing.length > 0 ? { sentinels: [...sentinels, ...missing] } : undefined;
  };
  await store.update(withDefaults).catch((error: unknown) => logger.warn({}, messageOf(error)));
}

async function replace(
  context: Context,
  name: string,
  change: (sentinel: Sentinel) => Sentinel,
): Promise<Sentinel> {
  const saved = await context.sentinels.update(({ sentinels }) => {
    const before = findSentinel(sentinels, name);
    return { sentinels: sentinels.map((each) => (each === before ? change(before) : each)) };
  });
  return findSentinel(saved.sentinels, name);
}

/** What would be refused at two in the morning is refused now. */
function admissible(context: Context, sentinel: Sentinel): Sentinel {
  const root = rootEventFrom(emissionOf(sentinel), Date.now());
  if (!isWorkflowRoot(root)) return sentinel;
  const { item } = admissionOf(context, root);
  checkProviderNames(context, [item.provider]);
  checkReviewer(context, root, item);
  return sentinel;
}

/** Why its event would be refused if it fired now, as after its project was removed. */
export async function refusalOf(context: Context, sentinel: Sentinel): Promise<string | undefined> {
  try {
    const root = rootEventFrom(emissionOf(admissible(context, sentinel)), Date.now());
    if (isWorkflowRoot(root)) await checkedAdmissionOf(context, root);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export const enableSentinel = (context: Context, name: string, enabled: boolean) =>
  replace(context, name, (sentinel) => setEnabled(sentinel, enabled, Date.now()));

export const changeSentinel = (context: Context, change: SentinelChange) =>
  replace(context, change.name, (sentinel) =>
    admissible(context, editSentinel(sentinel, change, Date.now())),
  );

export async function addSentinel(context: Context, change: SentinelChange): Promise<Sentinel> {
  const saved = await context.sentinels.update(({ sentinels }) => ({
    sentinels: [...sentinels, admissible(context, newSentinel(sentinels, change, Date.now()))],
  }));
  return findSentinel(saved.sentinels, change.name);
}

export async function removeSentinel(context: Context, name: string): Promise<Sentinel> {
  const sentinel = showSentinel(context, name);
  checkRemovable(sentinel);
  await context.sentinels.update(({ sentinels }) => ({
    sentinels: sentinels.filter((each) => each.name !== name),
  }));
  return sentinel;
}

export const runSentinel = (context: Context, name: string) =>
  emit(context, emissionOf(showSentinel(context, name)));
