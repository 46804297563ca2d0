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
import { awaitsMerge, describeStanding, isCycle, isInFlight, itemsOf, NAME_POSITIONAL } from './story';

export async function advance(
  daemon: Daemon,
  name: string,
  origin: string | undefined,
  json: boolean,
): Promise<void> {
  const cursor = await currentCursor(daemon);
  const answer = await daemon.foundry.advanceCampaign({ name, operator_origin: originOf(origin) });
  const { in_flight, event_id } = answer;
  if (in_flight) {
    const line = `Nothing was dispatched: ${in_flight.kind} ${in_flight.work_item_id} is ${in_flight.state}; see \`foundry campaign follow ${shellWord(name)}\`.`;
    return json ? printJson(withoutUnset(answer)) : print(plainLine(line));
  }
  if (!json) print(`Event emitted: ${event_id}`);
  const item = await follow(daemon, { ...answer, cursor }, { silent: json });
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

export const followCommand = defineCommand({
  command: 'follow <name>',
  describe: 'Show it live until it ends or needs you; exit 0 if it completed',
  builder: (yargs) =>
    yargs.positional('name', NAME_POSITIONAL).example('foundry campaign follow csv-export', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const { name } = args;
      await daemon.foundry.getCampaign({ name });
      for (;;) {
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
      const { campaign } = await daemon.foundry.getCampaign({ name });
      if (campaign?.status !== 'completed') process.exitCode = 1;
      show(args, campaign, campaign && `\n${describeStanding(campaign, [])}`);
    }),
});
