import { providerNameFor } from '#domain/agents/provider';
import type { Project } from '#domain/registry/project';
import type { Context } from '../context';

export const defaultProviderName = ({ env }: Pick<Context, 'env'>) =>
  env.FOUNDRY_AGENT_PROVIDER?.trim() || 'claude';

export function projectProviderName(context: Context, project: Project | undefined): string {
  return providerNameFor(project?.agent ?? '', context.settings.providers(), defaultProviderName(context));
}
