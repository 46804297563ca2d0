import { findProvider, providerNameFor } from '#domain/agents/provider';
import { providerOfStage, reviewerOfCycles } from '#domain/campaigns/campaign';
import type { FoundryEvent } from '#domain/events/event';
import { textAt } from '#domain/json';
import type { Project } from '#domain/registry/project';
import { admit } from '#domain/work-items/admission';
import type { ItemChange } from '#domain/work-items/lifecycle';
import type { Context } from '../context';

export const defaultProviderName = ({ env }: Pick<Context, 'env'>) =>
  env.FOUNDRY_AGENT_PROVIDER?.trim() || 'claude';

export const providerNames = ({ settings }: Context) => settings.providers().map(({ name }) => name);

export function projectProviderName(context: Context, project: Project | undefined): string {
  return providerNameFor(project?.agent ?? '', context.settings.providers(), defaultProviderName(context));
}

/** The root's item, with the providers of its campaign or its project where it names none itself. */
export function admitWithProviders(
  context: Context,
  root: FoundryEvent,
  project: Project | undefined,
): ItemChange {
  const isAdvance = root.event_type === 'campaign_advance_requested';
  const campaign =
    isAdvance || root.source?.kind === 'campaign'
      ? context.campaigns.list().find(({ name }) => name === textAt(root.payload, 'campaign'))
      : undefined;
  const provider = () =>
    (campaign && providerOfStage(campaign, isAdvance ? 'formation' : 'execution')) ||
    projectProviderName(context, project);
  const reviewer = campaign ? reviewerOfCycles(campaign, project?.reviewer) : project?.reviewer;
  return admit(root, provider, Date.now(), reviewer);
}

/** Refuses a name that is no provider's, with the nearest one that is. */
export function checkProviderNames({ settings }: Context, names: readonly (string | undefined)[]): void {
  for (const name of names) if (name) findProvider(settings.providers(), name);
}
