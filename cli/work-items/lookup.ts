import type { Daemon } from '../client/daemon';
import { requiredWord } from '../command';

export const ID_POSITIONAL = requiredWord("A work item's id, or the start of one");

/** The whole id for one that may be cut short. */
export async function itemIdFor({ extensions }: Daemon, given: string): Promise<string> {
  if (/^wi_[0-9a-f]{24}$/.test(given)) return given;
  return (await extensions.findWorkItem({ id_prefix: given })).item?.id ?? given;
}

/** Long enough to stay unique in any ledger, and short enough to type. */
export const shortId = (id: string) => (/^wi_[0-9a-f]{24}$/.test(id) ? id.slice(0, 11) : id);

/** The root event of the item that `given` names, if it names one. Digits alone may be meant as something else. */
export async function rootEventOf(
  { extensions }: Pick<Daemon, 'extensions'>,
  given: string,
): Promise<string | undefined> {
  if (!/^(wi_|[0-9a-f]{4,24}$)/.test(given)) return undefined;
  const found = extensions.findWorkItem({ id_prefix: given });
  return (await (given.startsWith('wi_') ? found : found.catch(() => undefined)))?.item?.root_event_id;
}
