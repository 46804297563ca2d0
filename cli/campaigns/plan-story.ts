import { progressOf, wavesOf } from '#domain/campaigns/standing';
import { describeCost } from '#domain/spend/describe';
import { oneLine } from '#domain/text';
import { formatDuration } from '#domain/time';
import type { CampaignStage, CampaignWork } from '#proto/extensions';
import type { Plan, Spend } from '#proto/foundry';
import { recordTable } from '../output/table';
import { plain, plainLine } from '../output/terminal';
import { shortId } from '../work-items/lookup';

const MARKS: Record<string, string> = { waiting: '○', under_way: '●', landed: '✓', gaps: '✓', question: '?' };

const costOf = (spend: Spend | undefined) => (spend ? (describeCost(spend) ?? 'unknown') : '');

/** Each objective stands one step further in than those that it waits for. */
export const drawPlan = (plan: Plan, work: readonly CampaignWork[]) =>
  recordTable(
    wavesOf(plan.objectives).flatMap((wave, depth) =>
      wave.map((each) => {
        const { item, spend, duration_ms } =
          work.find(({ cycle }) => cycle !== undefined && cycle === each.cycle) ?? {};
        return {
          OBJECTIVE: `${'· '.repeat(Math.min(depth, 8))}${MARKS[each.state] ?? '✗'} ${each.id}`,
          PROJECT: each.project,
          AFTER: each.after.join(', '),
          STATE: progressOf(each, item).replaceAll('_', ' '),
          ITEM: item ? shortId(item.id) : '',
          TIME: duration_ms ? formatDuration(duration_ms) : '',
          COST: costOf(spend),
          TASK: oneLine(each.objective, 40),
        };
      }),
    ),
  );

/** With every objective whole, since that is what its owner approves. */
export const drawProposal = ({ reason, objectives }: Plan) =>
  [
    plain(reason),
    ...wavesOf(objectives)
      .flat()
      .map(({ id, project, after, objective }) => {
        const head = `○ ${id}, in ${project}${after.length > 0 ? `, after ${after.join(', ')}` : ''}`;
        return `${plainLine(head)}\n${plain(objective).replace(/^/gm, '    ')}`;
      }),
  ].join('\n');

export const drawStages = (stages: readonly CampaignStage[]) =>
  recordTable(
    stages.map(({ stage, duration_ms, spend }) => ({
      STAGE: stage,
      TIME: formatDuration(duration_ms),
      COST: costOf(spend),
    })),
  );
