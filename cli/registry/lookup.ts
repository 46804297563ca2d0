import { existsSync, realpathSync } from 'node:fs';
import type { Daemon } from '../client/daemon';

/** The registered name for a name or a checkout's path. For neither, the daemon's refusal is thrown. */
export async function projectNamed({ foundry }: Daemon, given: string): Promise<string> {
  const { projects } = await foundry.registryList({});
  const path = existsSync(given) ? realpathSync(given) : undefined;
  const holders = projects.filter(
    (project) => path === project.path || (/^\.|\//.test(given) && path?.startsWith(`${project.path}/`)),
  );
  const found =
    projects.find(({ name }) => name === given) ?? holders.sort((a, b) => b.path.length - a.path.length)[0];
  return (found ?? (await foundry.registryShow({ name: given })).project)?.name ?? given;
}
