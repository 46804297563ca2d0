import { parsePayload } from '#domain/events/emission';
import { textAt, tryParseJson } from '#domain/json';
import type { WatchResponse } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import { currentCursor, eventsFrom } from '../client/event-stream';
import { defineCommand, KEY_OPTION, requiredOption, THROTTLE_OPTION, textOption } from '../command';
import { colors, plainLine, print, printError, printJson } from '../output/terminal';
import { follow, submit } from '../runs/follow';
import { renderTrace } from '../runs/render-trace';

export const emitCommand = defineCommand({
  command: 'emit <event_type>',
  describe: 'Emit an event',
  builder: (yargs) =>
    yargs
      .positional('event_type', { type: 'string', demandOption: true })
      .option('project', requiredOption('The project that it concerns'))
      .option('throttle', THROTTLE_OPTION)
      .option('payload', textOption('Its payload, as JSON'))
      .option('idempotency-key', KEY_OPTION)
      .option('wait', { type: 'boolean', describe: 'Follow what it sets off, then print the trace' })
      .example('foundry emit validation_requested --project myapp --wait', ''),
  handler: (args) => {
    const payloadJson = args.payload ?? '';
    parsePayload(payloadJson);
    return withDaemon(args, async (daemon) => {
      const submission = await submit(daemon, {
        eventType: args.event_type,
        project: args.project,
        throttle: args.throttle,
        idempotencyKey: args.idempotencyKey,
        payloadJson,
      });
      const { event_id, work_item_id } = submission;
      if (!args.json)
        print(`${submission.duplicate ? 'That key has already emitted' : 'Event emitted'}: ${event_id}`);
      if (args.wait && work_item_id) await follow(daemon, submission, { silent: args.json === true });
      const trace = args.wait ? await daemon.foundry.trace({ event_id }) : undefined;
      if (args.json) printJson({ event_id, work_item_id: work_item_id || undefined, trace });
      else if (trace) print(renderTrace(trace));
    });
  },
});

export const watchCommand = defineCommand({
  command: 'watch',
  describe: 'Print events as they happen',
  builder: (yargs) =>
    yargs
      .option('project', textOption("Only this project's events"))
      .option('cursor', textOption('Go on after the event that had this cursor in --json output'))
      .example('foundry watch --project myapp --json', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      // Asked even when a cursor is given, so that a daemon which is down is reported at once.
      const end = await currentCursor(daemon);
      const cursor = args.cursor ?? end;
      printError('Watching for events; Ctrl+C ends it.');
      for await (const event of eventsFrom(daemon, cursor, args.project)) {
        const { payload_json, ...rest } = event;
        print(
          args.json ? JSON.stringify({ ...rest, payload: tryParseJson(payload_json) }) : describeEvent(event),
        );
      }
    }),
});

function describeEvent({ occurred_at, project, event_type, event_id, payload_json }: WatchResponse): string {
  const payload = tryParseJson(payload_json);
  const details = ['block_name', 'item_id', 'state', 'status', 'verdict', 'summary', 'reason'].flatMap(
    (key) => textAt(payload, key) ?? [],
  );
  const time = new Date(occurred_at).toLocaleTimeString('en-GB');
  return `${colors.dim(`${time} ${plainLine(event_id)}`)} ${plainLine(project)} ${colors.bold(plainLine(event_type))} ${plainLine([...new Set(details)].join(' · '), 200)}`.trimEnd();
}
