import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Campaign, type CampaignDefinition, findCampaign } from '#domain/campaigns/campaign';
import { checkBindingTextFits, parseDefinition } from '#domain/campaigns/definition';
import { checkUnrevised, revise } from '#domain/campaigns/owner-actions';
import { projectsOf } from '#domain/campaigns/scope';
import { FoundryError, messageOf, precondition } from '#domain/errors';
import { leavesFolder } from '#domain/gates/definitions';
import { timestamp } from '#domain/time';
import { requireText } from '#domain/work-items/owner-actions';
import { isWithin } from '#domain/workspaces/changes';
import { checkProviderNames } from '../agents/providers';
import type { Context } from '../context';
import { showProject } from '../registry/projects';

function orRefuse<T>(attempt: () => T, problem: (cause: string) => string): T {
  try {
    return attempt();
  } catch (error) {
    throw precondition(problem(messageOf(error)));
  }
}

function readDefinition(context: Context, json: string): CampaignDefinition {
  const definition = parseDefinition(json);
  for (const project of projectsOf(definition)) orRefuse(() => showProject(context, project), String);
  const { path } = showProject(context, definition.project);
  const checkout = orRefuse(
    () => realpathSync(path),
    () => `the checkout ${path} cannot be read; correct it with \`foundry registry edit\``,
  );
  for (const file of definition.context_paths ?? []) {
    const outside = precondition(
      `context path "${file}" leaves the checkout; give a relative path inside it`,
    );
    if (leavesFolder(file)) throw outside;
    const real = orRefuse(
      () => realpathSync(join(checkout, file)),
      () => `context path "${file}" does not exist in ${path}; correct or remove it`,
    );
    if (!isWithin(real, [checkout])) throw outside;
    if (!statSync(real).isFile())
      throw precondition(`context path "${file}" is not a file; name the files in it`);
  }
  const { formation, execution, review } = definition.providers ?? {};
  checkProviderNames(context, [formation, execution, review]);
  checkBindingTextFits(definition);
  return definition;
}

export async function addCampaign(context: Context, json: string): Promise<Campaign> {
  const definition = readDefinition(context, json);
  const { campaign } = await context.campaigns.update((campaigns) => {
    if (campaigns.some(({ name }) => name === definition.name)) {
      throw new FoundryError(
        'ALREADY_EXISTS',
        `campaign "${definition.name}" exists; choose another name, or use \`foundry campaign edit\``,
      );
    }
    return {
      campaign: { ...definition, status: definition.status ?? 'staged', added_at: timestamp(Date.now()) },
      events: [],
    };
  });
  return campaign;
}

export async function reviseCampaign(
  context: Context,
  request: Record<'name' | 'definition_json' | 'reason' | 'based_on', string>,
): Promise<Campaign> {
  requireText('the reason', request.reason);
  const definition = readDefinition(context, request.definition_json);
  const { campaign } = await context.campaigns.update((campaigns) => {
    const stored = findCampaign(campaigns, request.name);
    checkUnrevised(stored, request.based_on);
    return revise(stored, definition, request.reason.trim(), Date.now());
  });
  return campaign;
}
