import { isSandboxed } from '#domain/registry/project';
import { listSome } from '#domain/text';
import { trySandbox } from '#host/sandbox/trial';
import type { Context } from '../context';
import { type Diagnosis, examine } from './diagnosis';

/** Only starting one shows whether this machine allows it. */
export async function diagnoseSandbox({ registry, env }: Context): Promise<Diagnosis> {
  const projects = registry.list();
  const without = projects.filter((project) => !isSandboxed(project, registry.sandboxByDefault));
  const found = await examine('sandbox', () => trySandbox(env).then(() => 'one has started'));
  const status = found.status === 'problem' && without.length < projects.length ? 'problem' : 'warning';
  if (without.length === 0) return found.status === 'ok' ? found : { ...found, status };
  return {
    ...found,
    status,
    detail: `${found.detail}; running without one: ${listSome(
      without.map(({ name }) => name),
      20,
    )}`,
    fix: found.fix ?? 'foundry registry edit <name> --sandbox',
  };
}
