import { type Stop, whatStopsWork } from '#domain/dashboard/stops';
import { messageOf } from '#domain/errors';
import { paragraphs } from '#domain/markdown';
import { describeHold } from '#domain/pacing/trunk-hold';
import { describeCost, describeSpend } from '#domain/spend/describe';
import { questionWithChoices } from '#domain/tasks/brief';
import { oneLine, plural, shellWord, shortCommit } from '#domain/text';
import type { GetReportResponse } from '#proto/extensions';
import type { Campaign, WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { defineCommand, textOption } from '../command';
import { withoutUnset } from '../output/format';
import { recordTable, section, table } from '../output/table';
import { colors, plainLine, print, printJson } from '../output/terminal';
import { projectNamed } from '../registry/lookup';
import { nextCommand } from './closing-line';
import { shortId } from './lookup';
import { costOf, describeCi, isRedCi, standingOf, whyItWaits } from './standing';

export const reportCommand = defineCommand({
  command: 'report',
  describe: 'Show what landed, what needs you, what it cost, and how the projects stand',
  builder: (yargs) =>
    yargs
      .option('since', textOption('A time, a date, or a span such as 12h (default: 24h)'))
      .option('project', textOption('Only this project'))
      .example('foundry report', '')
      .example('foundry report --since 7d --project myapp', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const project = args.project && (await projectNamed(daemon, args.project));
      const report = await daemon.extensions.getReport({ since: args.since, project });
      const stops = await stopsOf(daemon, report, project);
      if (!args.json) return print(renderReport(report, stops, project));
      printJson({
        ...report,
        stops: stops.map((stop) => ({ ...stop, next_command: commandForStop(stop) })),
        landed: report.landed.map(withoutUnset),
        undone: report.undone.map(withoutUnset),
        needs_owner: report.needs_owner.map((item) => ({
          ...withoutUnset(item),
          next_command: nextCommand(item),
        })),
        under_way: report.under_way.map(withoutUnset),
        campaigns: report.campaigns.map((campaign) => ({
          ...withoutUnset(campaign),
          next_command: commandFor(campaign),
        })),
      });
    }),
});

function commandFor({ name, idle, open_escalation }: Campaign): string {
  // A paused one takes a decision and then a resumption, which `show` spells out.
  const verb = idle ? 'advance' : open_escalation?.question ? 'decide' : 'show';
  return `foundry campaign ${verb} ${shellWord(name)}${verb === 'decide' ? ' --decision "<your answer>" --advance' : ''}`;
}

/** The report in one line. */
export function summaryOf({
  since,
  landed,
  undone,
  needs_owner,
  campaigns,
  under_way,
  spend,
}: GetReportResponse): string {
  const waiting = needs_owner.length + campaigns.length;
  const counts = [
    `${landed.length} landed`,
    undone.length > 0 && `${undone.length} undone`,
    `${waiting} ${waiting === 1 ? 'needs' : 'need'} you`,
    under_way.length > 0 && `${under_way.length} under way`,
  ];
  const from = new Date(since).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
  return `Since ${from}: ${counts.filter(Boolean).join(', ')}. Spent: ${spend ? describeSpend(spend) : 'nothing'}.`;
}

const titleOf = ({ objective }: WorkItem) => oneLine(objective.trim().split('\n')[0] ?? '', 60);
const headOf = (item: WorkItem) => [shortId(item.id), item.project, titleOf(item)];

const entry = (head: string[], why: string, command: string) =>
  `${table([head])}\n  ${plainLine(why, 300)}\n  ${colors.cyan(`→ ${plainLine(command)}`)}`;

export const renderNeeds = ({ needs_owner, campaigns }: GetReportResponse) =>
  section(
    'Needs you',
    [
      ...needs_owner.map((item) =>
        entry(
          [...headOf(item), costOf(item)],
          questionWithChoices(item.reason, item.failure_kind ? [] : item.options),
          nextCommand(item),
        ),
      ),
      ...campaigns.map((campaign) =>
        entry([`campaign ${campaign.name}`, campaign.project], whyItWaits(campaign), commandFor(campaign)),
      ),
    ].join('\n'),
  );

function renderReport(report: GetReportResponse, stops: readonly Stop[], only: string | undefined): string {
  const notes = ({ gaps, approved_by, lands_on, ci }: WorkItem) =>
    [
      ci && `CI ${oneLine(describeCi(ci), 80)}`,
      approved_by && 'approved',
      lands_on && `on ${lands_on}`,
      gaps.length > 0 && `still to do: ${oneLine(gaps.join('; '), 80)}`,
    ]
      .filter(Boolean)
      .join('; ');
  const landed = report.landed.map((item) => [
    ...headOf(item),
    shortCommit(item.landed_commit ?? ''),
    costOf(item),
    notes(item),
  ]);
  const withStanding = (item: WorkItem) => [...headOf(item), oneLine(standingOf(item), 100)];
  return paragraphs(
    colors.bold(summaryOf(report)),
    renderNeeds(report),
    renderStops(report, stops),
    section('Landed', table(landed)),
    section('Undone', table(report.undone.map(withStanding))),
    section('Under way', table(report.under_way.map(withStanding))),
    section('Projects', recordTable(projectRows(report, only))),
  );
}

function projectRows(
  { landed, needs_owner, campaigns, under_way, project_spend, pacing }: GetReportResponse,
  only: string | undefined,
) {
  const health = (pacing?.projects ?? []).filter(({ project }) => !only || project === only);
  const names = [
    ...[...landed, ...needs_owner, ...campaigns, ...under_way, ...health].map(({ project }) => project),
    ...project_spend.map(({ key }) => key),
  ];
  return [...new Set(names)].sort().map((name) => {
    const count = (list: readonly { project: string }[]) =>
      String(list.filter(({ project }) => project === name).length);
    const { hold, flaky_checks = [] } = health.find(({ project }) => project === name) ?? {};
    const spend = project_spend.find(({ key }) => key === name)?.spend;
    const troubles = [
      hold && describeHold(hold),
      needs_owner.some((item) => item.project === name && isRedCi(item)) && "trunk's CI is red",
      ...flaky_checks.map(({ check, count: times }) => `${check} flaked ${plural(times, 'time')}`),
    ];
    return {
      PROJECT: name,
      LANDED: count(landed),
      'NEED YOU': count([...needs_owner, ...campaigns]),
      COST: spend ? (describeCost(spend) ?? 'unknown') : '',
      HEALTH: troubles.filter(Boolean).join('; ') || 'no trouble seen',
    };
  });
}

/** A daemon of an earlier release cannot check projects, which must not hide the rest. */
export async function stopsOf(
  { foundry, extensions }: Pick<Daemon, 'foundry' | 'extensions'>,
  { pacing }: GetReportResponse,
  project?: string,
): Promise<Stop[]> {
  const [status, checked, listed] = await Promise.allSettled([
    foundry.status({ workflow_id: 'none' }),
    extensions.checkProjects({ project }),
    foundry.sentinelList({}),
  ]);
  const { sentinels = [], problem } = answerOf(listed) ?? {};
  return whatStopsWork({
    pacing: pacing && {
      ...pacing,
      projects: pacing.projects.filter((each) => !project || each.project === project),
    },
    notice: answerOf(status)?.notice,
    problems: answerOf(checked)?.problems,
    sentinels: sentinels.filter(({ emit_project }) => !project || emit_project === project),
    unreadable: [problem, listed.status === 'rejected' ? messageOf(listed.reason) : undefined],
  });
}

const answerOf = <Answer>(result: PromiseSettledResult<Answer>) =>
  result.status === 'fulfilled' ? result.value : undefined;

function commandForStop({ kind, subject }: Stop): string | undefined {
  const name = shellWord(subject);
  const commands: Partial<Record<Stop['kind'], string>> = {
    daily_cap: `foundry pacing set --${subject.replace('_', '-')} <more>`,
    provider: `foundry pacing resume --provider ${name}`,
    paused: `foundry pacing resume --lane ${name}`,
    red_trunk: `foundry validate ${name}`,
    project: `foundry registry show ${name}`,
    sentinel: `foundry sentinel show ${name}`,
    workers: 'foundry pacing show',
  };
  return commands[kind];
}

export const renderStops = (report: GetReportResponse, stops: readonly Stop[] = whatStopsWork(report)) =>
  section(
    'Holding work back',
    stops
      .map((stop) => {
        const title = stop.until ? `${stop.title}, and is held until ${stop.until}` : stop.title;
        const command = commandForStop(stop);
        const lines = [plainLine(title), ...stop.detail.split('\n').map((line) => plainLine(line))];
        return [...lines, ...(command ? [colors.cyan(`→ ${plainLine(command)}`)] : [])].join('\n  ');
      })
      .join('\n'),
  );
