import type { Daemon } from '../client/daemon';

export const ID_POSITIONAL = {
  type: 'string',
  demandOption: true,
  describe: "A work item's id, or the start of one",
} as const;

/** The whole id for one that may be cut short. */
export async function itemIdFor({ extensions }: Daemon, given: string): Promise<string> {
  if (/^wi_[0-9a-f]{24}$/.test(given)) return given;
  return (await extensions.findWorkItem({ id_prefix: given })).item?.id ?? given;
}
