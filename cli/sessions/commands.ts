import type { Argv } from 'yargs';
import { parseProfile, parseUuid } from '#domain/sessions/profile';
import { CONTROLS, type Control, type ManagedSession } from '#domain/sessions/session';
import type { SessionSite } from '#operations/sessions/binding';
import {
  controlSession,
  recoverSession,
  releaseLostSession,
  releaseSession,
  sessionView,
  startSession,
} from '#operations/sessions/controls';
import { recordSession, verifySession } from '#operations/sessions/evidence';
import { runSessionTurn } from '#operations/sessions/execution';
import { SessionStore } from '#stores/sessions/session-store';
import { privateStorage } from '#stores/sessions/storage';
import { countOption, defineCommand, requiredOption, textOption, UsageError } from '../command';
import { readInput } from '../input';
import { withProgress } from '../output/progress';
import { fields, table } from '../output/table';
import { plainLine, print, printJson } from '../output/terminal';
import { PROJECT_OPTION, untilInterrupted, type WorkOptions, workspaceOf } from '../scoped/open';
import { withVerifier } from '../scoped/verifying';
import { payerOf } from '../spend/payer';

type SessionOptions = WorkOptions & { storage: string | undefined };

const MOST = Number.MAX_SAFE_INTEGER;
const PROFILE_OPTION = requiredOption('The JSON file that says what may run');
const REQUEST_ID_OPTION = requiredOption(
  'A new UUID; give the same one to repeat a request whose answer was lost',
);

const CONTROL_HELP: Record<Control, string> = {
  pause: 'Ask for the turn to end, so that it can be resumed',
  stop: 'Ask for the session to end for good',
  resume: 'Queue a new turn after a pause',
  retry: 'Queue a new turn after a failure',
};

async function siteOf(args: SessionOptions): Promise<SessionSite> {
  const workspace = await workspaceOf(args);
  return { workspace, store: new SessionStore(privateStorage(args.storage, workspace.root), workspace.root) };
}

const readProfile = async (file: string) => parseProfile(file, Buffer.from(await readInput(file)));

interface Shown {
  session: ManagedSession;
  repeated?: boolean;
  success?: boolean;
}

function show({ json }: SessionOptions, { store }: SessionSite, { session, ...more }: Shown) {
  const view = sessionView(store, session);
  if (more.success === false) process.exitCode = 1;
  if (json) return printJson({ ...view, ...more });
  const unconfirmed =
    view.status === 'pausing' || view.status === 'stopping' ? ' (accepted, and not yet confirmed)' : '';
  const needsRevision = CONTROLS.some((control) => view.next?.endsWith(` ${control}`));
  print(
    fields({
      Session: `${view.id}, for ${view.task_id}`,
      Status: `${view.status}${view.released ? ', released' : unconfirmed}${view.lease?.expired ? '; its lease has expired' : ''}`,
      Revision: String(view.revision),
      Turns: `${view.turns_used} of ${view.max_turns}`,
      Cause: ['failed', 'uncertain'].includes(view.status) && view.failure?.split('\n')[0],
      Receipt: view.receipt,
      Note: more.repeated && 'that request had been carried out already',
      Next: `${view.next ?? 'foundry work context'}${needsRevision ? ` --request-id UUID --expected-revision ${view.revision}` : ''}`,
    }),
  );
}

const answering =
  <Args extends SessionOptions>(act: (site: SessionSite, args: Args) => Promise<Shown> | Shown) =>
  async (args: Args) => {
    const site = await siteOf(args);
    show(args, site, await act(site, args));
  };

const plainly = (verb: string) => (yargs: Argv<SessionOptions>) =>
  yargs.example(`foundry session ${verb}`, '');

function addTurnCommands(session: Argv<SessionOptions>): void {
  session
    .command(
      'start',
      'Take the next approved task, and queue one turn',
      (start) =>
        start
          .options({ profile: PROFILE_OPTION, 'request-id': REQUEST_ID_OPTION })
          .option('confirmed', { type: 'boolean', describe: 'Consent to the profile, which is no sandbox' })
          .example('foundry session start --profile profile.json --confirmed --request-id "$(uuidgen)"', ''),
      answering(async (site, args) => {
        if (!args.confirmed)
          throw new UsageError(
            'a session runs an agent on your files, with no sandbox; consent with --confirmed',
          );
        return startSession(site, await readProfile(args.profile), parseUuid('--request-id', args.requestId));
      }),
    )
    .command(
      'run',
      'Run the queued turn in the foreground; Ctrl+C pauses it',
      (run) =>
        run.option('profile', PROFILE_OPTION).example('foundry session run --profile profile.json', ''),
      answering(async (site, args) => {
        const profile = await readProfile(args.profile);
        const session = await withProgress(args, (progress) =>
          runSessionTurn(
            { ...site, ...payerOf(site.workspace.root) },
            profile,
            untilInterrupted(),
            ({ task_id, turns_used }) =>
              progress.begin(`${task_id}, turn ${turns_used} of ${profile.maxTurns}`),
          ),
        );
        return { session, success: !['failed', 'uncertain'].includes(session.status) };
      }),
    )
    .command(
      'verify',
      "Run the project's checks on the turn's work",
      plainly('verify'),
      answering((site, args) =>
        withVerifier(args, site.workspace, (verifier) => verifySession(site, verifier)),
      ),
    )
    .command('record', 'Record the verified task as done', plainly('record'), answering(recordSession))
    .command(
      'release',
      'Give the project back, once the session has ended',
      plainly('release'),
      async (args) => {
        const site = await siteOf(args);
        if (!(await releaseLostSession(site))) show(args, site, await releaseSession(site));
        else if (args.json) printJson({ released: true });
        else print("The session's records are gone, and its claim on the project is removed.");
      },
    );
}

function addControlCommands(session: Argv<SessionOptions>): void {
  for (const control of CONTROLS)
    session.command(
      control,
      CONTROL_HELP[control],
      (yargs) =>
        yargs
          .option('request-id', REQUEST_ID_OPTION)
          .option('expected-revision', {
            ...countOption('--expected-revision', 'The revision that `status` showed', MOST),
            demandOption: true,
          })
          .example(`foundry session ${control} --request-id "$(uuidgen)" --expected-revision 2`, ''),
      answering((site, args) =>
        controlSession(site, control, parseUuid('--request-id', args.requestId), args.expectedRevision),
      ),
    );
  session.command(
    'recover',
    'Inspect a turn whose runner died, and then settle it as failed',
    (recover) =>
      recover
        .option('inspection-digest', textOption('From the inspection, once nothing of the turn runs'))
        .example('foundry session recover', ''),
    async (args) => {
      const site = await siteOf(args);
      const found = await recoverSession({ ...site, ...payerOf(site.workspace.root) }, args.inspectionDigest);
      if (args.json || args.inspectionDigest !== undefined)
        return show(args, site, { ...found, success: !found.blocked });
      for (const { pid, command } of found.live) print(plainLine(`Alive: pid ${pid}, ${command}`));
      for (const doubt of found.unknown) print(plainLine(`Unknown: ${doubt}`));
      print(
        found.blocked
          ? 'Recovery is blocked. End those, and look at the files.'
          : 'Nothing of the turn runs. Look at the files.',
      );
      print(`Next: foundry session recover --inspection-digest ${found.inspection_digest}`);
      if (found.blocked) process.exitCode = 1;
    },
  );
}

function addViews(session: Argv<SessionOptions>): void {
  session
    .command(
      'status',
      'Show the session and its revision',
      plainly('status'),
      answering(({ store }) => ({ session: store.current() })),
    )
    .command(
      'events',
      "List the session's events",
      (events) =>
        events
          .option('after', countOption('--after', 'The cursor of an earlier answer', MOST))
          .example('foundry session events --after 3', ''),
      async (args) => {
        const { id, events: all } = (await siteOf(args)).store.current();
        const { after = 0 } = args;
        if (after > all.length)
          throw new UsageError(`--after ${after} is past the last event of ${id}, which is ${all.length}`);
        const events = all.slice(after);
        if (args.json) return printJson({ session_id: id, events, cursor: all.length });
        const rows = events.map(({ cursor, at, type, status, detail = '' }) => [
          String(cursor),
          at,
          type,
          status,
          detail,
        ]);
        print([...(rows.length > 0 ? [table(rows)] : []), `Cursor: ${all.length}`].join('\n'));
      },
    );
}

export const sessionCommand = defineCommand({
  command: 'session',
  describe: 'Have Foundry run one approved task through OpenCode, against a local test model',
  builder(yargs) {
    const session = yargs
      .option('project', PROJECT_OPTION)
      .option(
        'storage',
        textOption('A private folder outside any git tree (else ~/.local/state/foundry-managed)'),
      );
    for (const addTo of [addTurnCommands, addViews, addControlCommands]) addTo(session);
    return session.demandCommand(1, 'name a session command');
  },
  handler: () => {},
});
