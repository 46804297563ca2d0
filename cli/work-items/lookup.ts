import type { Daemon } from '../client/daemon';
import { requiredWord } from '../command';

export const ID_POSITIONAL = requiredWord("A work item's id, or the start of one");

/** The whole id for one that may be cut short. */
export async function itemIdFor({ extensions }: Daemon, given: string): Promise<string> {
  if (/^wi_[0-9a-f]{24}$/.test(given)) return given;
  return (await extensions.findWorkItem({ id_prefix: given })).item?.id ?? given;
}
