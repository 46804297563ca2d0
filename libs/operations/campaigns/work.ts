import { projectsOf } from '#domain/campaigns/scope';
import { durationOf, type RunStages, stagesOf, stagesOfRun } from '#domain/campaigns/stages';
import { workOf } from '#domain/campaigns/work';
import type { WorkItem } from '#domain/work-items/work-item';
import type { Context } from '../context';
import { findTrace } from '../runs/traces';
import { withStandings } from '../work-items/standings';
import { getCampaign, spendRecordsOf } from './queries';

const MOST_REMEMBERED = 2000;

/** A page asks again at every event, and a settled run's trace stays as it is. */
const settledRuns = new Map<string, RunStages | undefined>();

function runOf(
  context: Context,
  { id, kind, settled_at, started_at, root_event_id = '' }: WorkItem,
): RunStages | undefined {
  const key = `${id} ${settled_at}`;
  if (!started_at || settledRuns.has(key)) return settledRuns.get(key);
  const trace = findTrace(context, root_event_id);
  const run = trace && stagesOfRun(trace, kind === 'workflow');
  if (settledRuns.size >= MOST_REMEMBERED) settledRuns.clear();
  if (settled_at) settledRuns.set(key, run);
  return run;
}

export function listCampaignWork(context: Context, name: string) {
  const campaign = getCampaign(context, name);
  const records = spendRecordsOf(context, campaign);
  const work = context.ledger.read((ledger) => {
    const items = ledger.sift({
      // A later attempt has the item that it resumes as its source, and not the campaign.
      matches: (traits) =>
        traits.campaign === name ||
        (projectsOf(campaign).includes(traits.project) && traits.source_kind === 'work_item'),
      notBeforeMs: Date.parse(campaign.added_at ?? '') || 0,
    });
    const entries = workOf(name, items, records);
    const shown = withStandings(
      context,
      ledger,
      entries.map(({ item }) => item),
    );
    return entries.map((each, place) => ({ ...each, item: shown[place] ?? each.item }));
  });
  const timed = work.map((each) => ({
    ...each,
    runs: each.lineage.flatMap((item) => runOf(context, item) ?? []),
  }));
  const advances = new Set(work.flatMap(({ cycle, item }) => (cycle === undefined ? item.id : [])));
  return {
    work: timed.map((each) => ({ ...each, duration_ms: durationOf(each.runs) })),
    stages: stagesOf(
      timed.flatMap(({ runs }) => runs),
      records,
      advances,
    ),
  };
}
