import { PLANNER } from '#domain/agents/provider';
import { type Campaign, hasEnded, providerOfStage, reviewerOfCycles } from '#domain/campaigns/campaign';
import { projectsOf } from '#domain/campaigns/scope';
import { textAt } from '#domain/json';
import { findProject, type Project } from '#domain/registry/project';
import { type ProviderUse, taskUses, uncountedSpend } from '#domain/spend/uncounted';
import { parseSince } from '#domain/time';
import { isSettled, rootOf, type WorkItem } from '#domain/work-items/work-item';
import { projectProviderName } from '../agents/providers';
import { getCampaign } from '../campaigns/queries';
import type { Context } from '../context';
import { itemIn } from '../work-items/queries';

/** Sessions of this span show what a provider reports. */
const RECENT = '7d';

interface DollarLimit {
  name: string;
  usd: number | undefined;
  uses: ProviderUse[];
}

const projectNamed = ({ registry }: Context, name: string) =>
  registry.list().find((project) => project.name === name);

const projectLimit = (context: Context, project: Project): DollarLimit => ({
  name: `the task budget of ${project.name}`,
  usd: project.max_usd,
  uses: taskUses(projectProviderName(context, project), project.reviewer),
});

function campaignLimit(context: Context, campaign: Campaign): DollarLimit {
  const projects = projectsOf(campaign).map((name) => projectNamed(context, name));
  const providerOf = (stage: 'formation' | 'execution', project = projects[0]) =>
    providerOfStage(campaign, stage) || projectProviderName(context, project);
  return {
    name: `the budget of campaign ${campaign.name}`,
    usd: campaign.budget?.max_usd,
    uses: [
      { provider: providerOf('formation'), tier: PLANNER.tier },
      ...projects.flatMap((project) =>
        taskUses(providerOf('execution', project), reviewerOfCycles(campaign, project?.reviewer)),
      ),
    ],
  };
}

const itemLimit = (item: WorkItem, name = `the budget of ${item.id}`): DollarLimit => ({
  name,
  usd: item.max_usd,
  uses: item.provider
    ? taskUses(item.provider, item.reviewer, textAt(rootOf(item)?.payload, 'agent_model'))
    : [],
});

/** Those of every project, and of the campaigns and items that may yet launch an agent by themselves. */
const limitsBelowTheCap = (context: Context) => [
  ...context.registry.list().map((project) => projectLimit(context, project)),
  ...context.campaigns.list().flatMap((each) => (hasEnded(each) ? [] : campaignLimit(context, each))),
  ...context.ledger
    .read((ledger) => ledger.unfinished())
    .flatMap((item) => (isSettled(item) ? [] : itemLimit(item))),
];

function dailyCap(context: Context, below = limitsBelowTheCap(context)): DollarLimit {
  const uses = below.flatMap((limit) => limit.uses);
  return {
    name: 'the daily cap',
    usd: context.settings.limits().daily_usd,
    uses: uses.length > 0 ? uses : taskUses(projectProviderName(context, undefined)),
  };
}

function warningsOf({ spend, settings, home }: Context, limits: readonly DollarLimit[]): string[] {
  // A cap of 0 binds whatever is counted.
  const set = limits.filter(({ usd }) => usd);
  const recent = set.length > 0 ? spend.since(parseSince('since', RECENT, Date.now())) : [];
  return set.flatMap(({ name, uses }) =>
    uncountedSpend(uses, {
      providers: settings.providers(),
      prices: settings.prices(),
      recent,
      ratesFile: home.tokenRates,
    }).map((why) => `${name} cannot bind in dollars: ${why}`),
  );
}

/** Why the limit of an item, a campaign or a project cannot bind. With none named, it is the daily cap. */
export function checkDollarLimit(
  context: Context,
  { work_item_id, campaign, project }: Record<'work_item_id' | 'campaign' | 'project', string>,
): string[] {
  const limit = () => {
    if (work_item_id)
      return itemLimit(
        context.ledger.read((ledger) => itemIn(ledger, work_item_id)),
        "the task's budget",
      );
    if (campaign) return campaignLimit(context, getCampaign(context, campaign));
    return project ? projectLimit(context, findProject(context.registry.list(), project)) : dailyCap(context);
  };
  return warningsOf(context, [limit()]);
}

export function checkEveryDollarLimit(context: Context): string[] {
  const below = limitsBelowTheCap(context);
  return warningsOf(context, [dailyCap(context, below), ...below]);
}
