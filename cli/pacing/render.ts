import { paragraphs } from '#domain/markdown';
import { describeHold } from '#domain/pacing/trunk-hold';
import { describeSpend } from '#domain/spend/describe';
import { plural } from '#domain/text';
import type { LaneLimits, PacingItem, PacingStatus, ProjectHealth } from '#proto/foundry';
import { ago } from '../output/format';
import { fields, section, table } from '../output/table';
import { busyHint } from '../work-items/standing';

export function renderPacing(pacing: PacingStatus): string {
  const budget = [
    pacing.daily_usd !== undefined && `$${pacing.daily_usd.toFixed(2)}`,
    pacing.daily_tokens !== undefined && `${pacing.daily_tokens.toLocaleString('en')} tokens`,
  ];
  const summary = fields({
    Running: `${pacing.running}/${pacing.max_running}, at most ${pacing.max_per_repository} per repository`,
    Problem: pacing.problems.join('; '),
    'Paused lanes': pacing.paused_lanes.join(', ') || 'none',
    'Lane limits': pacing.lanes.flatMap(describeLane).join('; '),
    'Daily budget': budget.filter(Boolean).join(', '),
    'Spent today': pacing.spent_today && describeSpend(pacing.spent_today),
  });
  const holds = pacing.provider_holds.map(({ provider, kind, until, message }) => [
    provider,
    kind,
    `until ${until}`,
    message,
  ]);
  return paragraphs(
    summary,
    section('Held providers', table(holds)),
    section('Held projects', table(pacing.projects.flatMap(holdRows))),
    section('Flaky checks', table(pacing.projects.flatMap(flakeRows))),
    section('Running', table(pacing.running_items.map(rowOf))),
    section('Waiting', table(pacing.waiting_items.map(rowOf))),
    busyHint(pacing.waiting_items),
  );
}

const holdRows = ({ project, hold }: ProjectHealth) =>
  hold ? [[project, describeHold(hold), `tried again by ${hold.try_at}`]] : [];

const flakeRows = ({ project, flaky_checks }: ProjectHealth) =>
  flaky_checks.map(({ check, count, last_at, exclusive }) => [
    project,
    check,
    plural(count, 'time'),
    `last ${ago(last_at)}`,
    exclusive ? 'now never runs beside itself' : '',
  ]);

function describeLane({ lane, max_running, starts_per_hour }: LaneLimits): string[] {
  const limits = [
    max_running !== undefined && `${max_running} at once`,
    starts_per_hour !== undefined && `${starts_per_hour} starts an hour`,
  ].filter(Boolean);
  return limits.length > 0 ? [`${lane}: ${limits.join(', ')}`] : [];
}

export const rowOf = ({ id, project, kind, lane, since, reason }: PacingItem) => [
  id,
  project,
  kind,
  lane,
  ago(since),
  reason,
];
