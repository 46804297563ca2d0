import { existsSync, realpathSync } from 'node:fs';
import type { Daemon } from '../client/daemon';

/** The registered name for a name or a checkout's path. For neither, the daemon's refusal is thrown. */
export async function projectNamed({ foundry }: Daemon, given: string): Promise<string> {
  const { projects } = await foundry.registryList({});
  const path = existsSync(given) ? realpathSync(given) : undefined;
  const found =
    projects.find(({ name }) => name === given) ?? projects.find((project) => project.path === path);
  return (found ?? (await foundry.registryShow({ name: given })).project)?.name ?? given;
}
