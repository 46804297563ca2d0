import { invalid } from '#domain/errors';
import type { Context } from '#operations/context';
import type { MemoryClient } from '#operations/memory/client';
import type { GlobalOptions } from '../command';

export const REMOTE_OPTION = {
  type: 'boolean',
  describe: "Use the daemon's memory, through gRPC (also with --addr, or FOUNDRY_MEMORY=remote)",
} as const;

export type MemoryOptions = GlobalOptions & { remote?: boolean };

export function isRemote({ remote, addr }: MemoryOptions): boolean {
  const setting = process.env.FOUNDRY_MEMORY?.trim().toLowerCase() || 'local';
  if (setting !== 'local' && setting !== 'remote')
    throw invalid(`FOUNDRY_MEMORY is "${setting}"; use local or remote`);
  return remote ?? (addr !== undefined || setting === 'remote');
}

/** Opens memory as seen from a checkout, given by its path or its registered name. */
export async function withMemory<T>(
  options: MemoryOptions,
  checkout: string,
  use: (memory: MemoryClient, context: Context) => Promise<T>,
): Promise<T> {
  const { openLocalContext } = await import('#operations/context');
  const { bindProject, localKeeper, MemoryClient } = await import('#operations/memory/client');
  const context = openLocalContext(process.env);
  const keeper = isRemote(options)
    ? (await import('./remote')).remoteKeeper(options.addr)
    : localKeeper(context);
  try {
    const project = await keeper.place(await bindProject(await keeper.projects(), checkout));
    return await use(new MemoryClient(keeper, project), context);
  } finally {
    keeper.close();
  }
}
