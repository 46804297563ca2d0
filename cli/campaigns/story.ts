import { decisionText } from '#domain/campaigns/campaign';
import { failingGateName } from '#domain/campaigns/done-gates';
import { escalationOf, limitsReached } from '#domain/campaigns/standing';
import { paragraphs } from '#domain/markdown';
import { describeCost, describeSpend } from '#domain/spend/describe';
import { oneLine, shellWord, shortCommit } from '#domain/text';
import type { ListCampaignWorkResponse } from '#proto/extensions';
import type { CampaignDetail, WorkItem } from '#proto/foundry';
import type { Daemon } from '../client/daemon';
import { requiredWord } from '../command';
import { fields, recordTable, section, table } from '../output/table';
import { plain, plainLine } from '../output/terminal';
import { awaitsApproval } from '../work-items/closing-line';
import { drawPlan, drawProposal, drawStages } from './plan-story';

export const NAME_POSITIONAL = requiredWord("The campaign's exact name");

/** The campaign's items, oldest first. */
export async function itemsOf({ foundry }: Daemon, name: string): Promise<WorkItem[]> {
  const { items } = await foundry.listWorkItems({ source_kind: 'campaign', source_ref: name });
  return items.sort((a, b) => a.submitted_at.localeCompare(b.submitted_at));
}

export const isCycle = (item: WorkItem) => item.source?.cycle !== undefined;

export const awaitsMerge = ({ state, pushed_branch }: WorkItem) =>
  state === 'preserved' && pushed_branch !== undefined;
export const isInFlight = (item: WorkItem) =>
  !item.settled_at || awaitsMerge(item) || awaitsApproval(item) || item.retry_at !== undefined;

export const approveCommandFor = ({ name, proposed_plan }: CampaignDetail) =>
  `foundry campaign approve ${shellWord(name)} --made-at ${proposed_plan?.made_at}`;

/** The commands that make sense now. */
export function commandsFor(campaign: CampaignDetail, items: readonly WorkItem[]): string[] {
  const reached = limitsReached(campaign);
  const raise = [
    reached.add_cycles && ' --add-cycles <n>',
    reached.add_usd && ' --add-usd <dollars>',
    reached.add_tokens && ' --add-tokens <n>',
  ]
    .filter(Boolean)
    .join('');
  const command = (verb: string, flags = '') =>
    `foundry campaign ${verb} ${shellWord(campaign.name)}${flags}`;
  const cancel = command('cancel', ' --reason "<why>"');
  if (campaign.status === 'completed' || campaign.status === 'cancelled') return [];
  if (!campaign.authorized_by)
    return [command('edit', ' --file <definition with authorized_by> --reason "<why>"'), cancel];
  const resume = command('resume', `${raise} --advance`);
  if (campaign.proposed_plan && raise === '')
    return [
      approveCommandFor(campaign),
      campaign.status === 'staged'
        ? command('plan', ' --again')
        : command('decide', ' --decision "<what to change>" --advance'),
      cancel,
    ];
  if (campaign.status === 'escalated')
    return [command('decide', ` --decision "<your answer>"${raise} --advance`), resume, cancel];
  const { question, escalated_at = '' } = campaign.paused_escalation ?? {};
  if (question)
    return [
      resume,
      command('decide', ` --decision "<your answer>" --asked-at ${shellWord(escalated_at)}`),
      cancel,
    ];
  if (campaign.status === 'paused') return [resume, cancel];
  const answers = items.filter(
    ({ source }) =>
      source?.cycle !== undefined &&
      campaign.plan?.objectives.some(({ cycle, state }) => cycle === source.cycle && state === 'question'),
  );
  return [
    ...answers.flatMap(({ id, commands }) =>
      commands.includes('resume') ? `foundry queue resume ${id} --note "<your answer>"` : [],
    ),
    items.some(isInFlight) || campaign.resumptions.length > 0 || (campaign.plan && !campaign.idle)
      ? command('follow')
      : command('advance'),
    command('pause'),
    cancel,
  ];
}

export function describeStanding(campaign: CampaignDetail, items: readonly WorkItem[]): string {
  const { name, status, cycles_completed, max_cycles, cycles_landed } = campaign;
  const escalation = escalationOf(campaign);
  const why = escalation
    ? ` ${escalation.reason}${escalation.choices.length > 0 ? ` Choices: ${escalation.choices.join(' / ')}` : ''}`
    : '';
  const [next] = commandsFor(campaign, items);
  const standing = plainLine(
    `Campaign ${name} is ${status}: ${cycles_completed} of ${max_cycles} cycles used, ${cycles_landed} landed.${why}`,
  );
  return next ? `${standing}\nNext: ${plainLine(next)}` : standing;
}

export function tellStory(
  campaign: CampaignDetail,
  items: readonly WorkItem[],
  { work, stages }: ListCampaignWorkResponse,
): string {
  const { failing_gates, plan, proposed_plan } = campaign;
  const questions = (plan?.objectives ?? []).filter(({ state }) => state === 'question');
  const escalation = escalationOf(campaign);
  const caps = [
    campaign.max_usd !== undefined && `$${campaign.max_usd.toFixed(2)}`,
    campaign.max_tokens !== undefined && `${campaign.max_tokens.toLocaleString('en')} tokens`,
  ];
  const record = fields({
    Campaign: campaign.name,
    Project: campaign.projects.join(', ') || campaign.project,
    Status: campaign.status,
    'Waits because': escalation?.reason,
    'Waits for the merge': items.find(awaitsMerge)?.reason,
    'Waits to land': items.find(({ retry_at }) => retry_at)?.reason,
    'Waits for CI': items.find(({ state, reason }) => state === 'queued' && reason.includes("trunk's CI"))
      ?.reason,
    'Waits for approval': items.find(awaitsApproval)?.id,
    'Waits for': campaign.resumptions.join(', ') || (campaign.idle && 'you to advance it'),
    Choices: escalation?.choices.join(' / '),
    Owner: campaign.authorized_by || 'none',
    Agent: campaign.agent_provider,
    'Formed by': campaign.stage_providers?.formation,
    'Executed by': campaign.stage_providers?.execution,
    'Reviewed by': campaign.stage_providers?.review,
    Cycles: `${campaign.cycles_completed} of ${campaign.max_cycles} used, ${campaign.cycles_landed} landed`,
    'At once': campaign.max_parallel > 1 && `up to ${campaign.max_parallel} cycles`,
    Plans: campaign.approve_plans && 'each waits for your approval',
    Stalled:
      campaign.stalled_cycles > 0 &&
      `${campaign.stalled_cycles} of ${campaign.max_stalled_cycles} cycles in a row`,
    Budget: caps.filter(Boolean).join(', '),
    Spent: campaign.spend && describeSpend(campaign.spend),
    Context: campaign.context_paths.join(', '),
    Intent: campaign.intent_refs.join(', '),
    'Escalate when': campaign.escalation.join('; '),
  });
  const evidence = campaign.done_evidence.map(
    ({ kind, command, statement, required, project, all_projects }) =>
      kind === 'gate'
        ? [
            `${required ? 'gate' : 'optional gate'}${all_projects ? ' over all' : project && ` in ${project}`}`,
            command,
            failing_gates.includes(failingGateName({ command, project, all_projects }, campaign))
              ? 'red at the last formation'
              : '',
          ]
        : ['review', statement],
  );
  const cycles = work.flatMap(({ item, cycle, spend }) =>
    item && cycle !== undefined && !plan?.objectives.some((each) => each.cycle === cycle)
      ? {
          '#': String(cycle),
          ITEM: item.id,
          OBJECTIVE: oneLine(item.objective, 48),
          STATE: item.state,
          VERDICT: item.verdict ?? '',
          COMMIT: shortCommit(item.landed_commit ?? ''),
          COST: (spend && (describeCost(spend) ?? 'unknown')) ?? '',
        }
      : [],
  );

  return paragraphs(
    record,
    section('Warnings', campaign.warnings.map((warning) => plainLine(warning, 400)).join('\n')),
    section('Mission', plain(campaign.mission.trim())),
    section('Done when', table(evidence)),
    plan && section('Plan', drawPlan(plan, work)),
    section('Questions', questions.map(({ id, summary }) => plainLine(`${id}: ${summary}`)).join('\n')),
    proposed_plan && section('Proposed plan', drawProposal(proposed_plan)),
    section(plan ? 'Cycles of earlier plans' : 'Cycles', recordTable(cycles)),
    section('Time and cost by stage', drawStages(stages)),
    section(
      'Owner decisions',
      table(
        campaign.owner_decisions.map((each) => [each.decided_at, each.authorized_by, decisionText(each)]),
      ),
    ),
    section('History', table(campaign.history.map(({ at, action, detail }) => [at, action, detail]))),
    section(
      'You can',
      commandsFor(campaign, items)
        .map((command) => plainLine(command))
        .join('\n'),
    ),
  );
}
