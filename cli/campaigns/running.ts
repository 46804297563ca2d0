import { setTimeout as sleep } from 'node:timers/promises';
import { progressOf } from '#domain/campaigns/standing';
import { shellWord } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { currentCursor } from '../client/event-stream';
import { throughRestart } from '../client/unreachable';
import { defineCommand, ORIGIN_OPTION, originOf } from '../command';
import { withoutUnset } from '../output/format';
import { colors, plainLine, print, printJson, show } from '../output/terminal';
import { follow } from '../runs/follow';
import { renderTrace } from '../runs/render-trace';
import { awaitsApproval } from '../work-items/closing-line';
import { shortId } from '../work-items/lookup';
import { awaitsMerge, describeStanding, isCycle, isInFlight, itemsOf, NAME_POSITIONAL } from './story';

const FOLLOW_PLAN_EVERY_MS = 500;

/** Asks for an advance, and follows it. There is no item if other work was in flight. */
export async function runAdvance(
  daemon: Daemon,
  name: string,
  origin: string | undefined,
  json: boolean,
  plan_only = false,
) {
  const cursor = await currentCursor(daemon);
  const answer = await daemon.foundry.advanceCampaign({ name, operator_origin: originOf(origin), plan_only });
  if (answer.in_flight) return { answer };
  if (!json) print(`Event emitted: ${answer.event_id}`);
  return { answer, item: await follow(daemon, { ...answer, cursor }, { silent: json }) };
}

export async function advance(
  daemon: Daemon,
  name: string,
  origin: string | undefined,
  json: boolean,
): Promise<void> {
  const { answer, item } = await runAdvance(daemon, name, origin, json);
  const { in_flight, event_id } = answer;
  if (!item) {
    const line = `Nothing was dispatched: ${in_flight?.kind} ${in_flight?.work_item_id} is ${in_flight?.state}; see \`foundry campaign follow ${shellWord(name)}\`.`;
    return json ? printJson(withoutUnset(answer)) : print(plainLine(line));
  }
  if (item.state !== 'landed') process.exitCode = 1;
  const { campaign } = await daemon.foundry.getCampaign({ name });
  if (json) return printJson({ campaign, event_id, item: withoutUnset(item) });
  print(`\n${renderTrace(await daemon.foundry.trace({ event_id }), { brief: true })}\n`);
  if (campaign) print(describeStanding(campaign, await itemsOf(daemon, name)));
}

export const advanceCommand = defineCommand({
  command: 'advance <name>',
  describe: 'Start its next cycle; later ones follow by themselves',
  builder: (yargs) =>
    yargs
      .positional('name', NAME_POSITIONAL)
      .option('origin', ORIGIN_OPTION)
      .example('foundry campaign advance csv-export', ''),
  handler: (args) =>
    withDaemon(args, (daemon) => advance(daemon, args.name, args.origin, args.json === true)),
});

/** The campaign is read first: whatever ends one of its resumptions queues an advance in the same commit. */
async function awaitedItem(daemon: Daemon, name: string): Promise<WorkItem | undefined> {
  const [id] = (await daemon.foundry.getCampaign({ name })).campaign?.resumptions ?? [];
  return id
    ? (await daemon.foundry.getWorkItem({ id })).item
    : (await itemsOf(daemon, name)).find(isInFlight);
}

function titleOf(item: WorkItem): string {
  if (awaitsMerge(item)) return `Waiting for the merge: ${item.reason}`;
  if (awaitsApproval(item)) return `Waiting for your approval: ${item.objective}`;
  if (item.resumes) return `Carried on by you: ${item.objective}`;
  return isCycle(item) ? `Cycle ${item.source?.cycle}: ${item.objective}` : 'Choosing the next step';
}

/** A plan's cycles run side by side, so it gets a line for each change, and not each cycle's steps. */
async function followPlan(daemon: Daemon, name: string, silent: boolean): Promise<void> {
  const told = new Set<string>();
  for (;;) {
    const { campaign } = await throughRestart(() => daemon.foundry.getCampaign({ name }));
    const { work } = await throughRestart(() => daemon.extensions.listCampaignWork({ name }));
    const planned = (campaign?.plan?.objectives ?? []).flatMap((each) => {
      const item = work.find(({ cycle }) => cycle !== undefined && cycle === each.cycle)?.item;
      const words = each.summary || progressOf(each, item).replaceAll('_', ' ');
      return item ? `${each.id} (${each.project}, ${shortId(item.id)}): ${words}` : [];
    });
    const forming = work.flatMap(({ cycle, item }) =>
      cycle === undefined && item && !item.settled_at ? `${titleOf(item)} (${shortId(item.id)})` : [],
    );
    for (const line of [...planned, ...forming].filter((each) => !told.has(each))) {
      told.add(line);
      if (!silent) print(plainLine(line, 300));
    }
    const isRunning = work.some(({ item }) => item && !item.settled_at);
    if (!isRunning && (campaign?.status !== 'active' || campaign.idle)) return;
    await sleep(FOLLOW_PLAN_EVERY_MS);
  }
}

export const followCommand = defineCommand({
  command: 'follow <name>',
  describe: 'Show it live until it ends or needs you; exit 0 if it completed',
  builder: (yargs) =>
    yargs.positional('name', NAME_POSITIONAL).example('foundry campaign follow csv-export', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const { name } = args;
      const hasPlan = async () => (await daemon.foundry.getCampaign({ name })).campaign?.plan !== undefined;
      await hasPlan();
      while (!(await throughRestart(hasPlan))) {
        // The cursor comes first, so that an item which settles in between is still seen to.
        const cursor = await throughRestart(() => currentCursor(daemon));
        const item = await throughRestart(() => awaitedItem(daemon, name));
        if (!item) break;
        const { events } = await throughRestart(() => daemon.foundry.trace({ event_id: item.root_event_id }));
        const title = titleOf(item);
        if (!args.json)
          print(`\n${colors.bold(plainLine(title, awaitsMerge(item) ? 600 : 100))} ${colors.dim(item.id)}`);
        await follow(
          daemon,
          { work_item_id: item.id, span_id: events[0]?.span_id ?? '', cursor },
          { silent: args.json === true },
        );
      }
      if (await hasPlan()) await followPlan(daemon, name, args.json === true);
      const { campaign } = await daemon.foundry.getCampaign({ name });
      if (campaign?.status !== 'completed') process.exitCode = 1;
      show(args, campaign, campaign && `\n${describeStanding(campaign, [])}`);
    }),
});
