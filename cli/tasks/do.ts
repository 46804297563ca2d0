import { paragraphs } from '#domain/markdown';
import { describeSpend } from '#domain/spend/describe';
import { shellWord } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { currentCursor } from '../client/event-stream';
import { defineCommand, originOf } from '../command';
import { withoutUnset } from '../output/format';
import { confirm } from '../output/question';
import { fields } from '../output/table';
import { plainLine, print, printJson } from '../output/terminal';
import { PROJECT_OPTIONS } from '../registry/options';
import { awaitsApproval, closingLine } from '../work-items/closing-line';
import { printDiff } from '../work-items/diff';
import { followLanding } from '../work-items/landing';
import { describeAccounts } from '../work-items/show';
import { checkoutHere, registeredHere, startUnlessRunning } from './first-use';
import type { TaskArgs } from './task-options';
import { readTask, runTask, TASK_OPTIONS } from './task-options';

export const doCommand = defineCommand({
  command: 'do [description]',
  describe: 'Try a task in this checkout: see the diff and the verdict, and say whether it lands',
  builder: (yargs) =>
    yargs
      .positional('description', { type: 'string', describe: 'What the agent is to do' })
      .option('yes', {
        alias: 'y',
        type: 'boolean',
        conflicts: 'approve',
        describe: 'Ask nothing, and land it if it passes',
      })
      .option('check', {
        ...PROJECT_OPTIONS.check,
        describe: 'For a repository that is not registered yet: a check, instead of those detected',
      })
      .option('setup', {
        ...PROJECT_OPTIONS.setup,
        describe: 'Likewise, a command that readies a fresh workspace',
      })
      .option('sandbox', {
        type: 'boolean',
        describe: 'A repository that is not registered yet gets a sandbox, unless you give --no-sandbox',
      })
      .options(TASK_OPTIONS)
      .example('foundry do "Fix the date parsing bug"', '')
      .example('foundry do "Match this design" --attach login.png --agent codex', '')
      .example('foundry do "Fix the typos in the README" --yes', ''),
  async handler(args) {
    const task = await readTask(args);
    const checkout = await checkoutHere();
    await startUnlessRunning(args);
    await withDaemon(args, async (daemon) => {
      const project = await registeredHere(daemon, checkout, args);
      const item = await runTask(daemon, project, { ...args, approve: !args.yes }, task);
      if (!item) return;
      const json = args.json === true;
      const revision = json ? item.revision : await showWork(daemon, item);
      const isWanted =
        mayBeApproved(item, args.yes) && (args.yes || (!json && (await confirm(questionFor(item)))));
      const ended = isWanted ? await land(daemon, item, revision, args) : item;
      if (ended.state !== 'landed') process.exitCode = 1;
      if (json) printJson(withoutUnset(ended));
      else if (!isWanted)
        print(
          paragraphs(closingLine(item), item.retry_obstacle === 'red_trunk' && adviceOnRedTrunk(project)),
        );
    });
  },
});

/** A change to the checks has had no review, so only a person who has seen it may land it. */
const mayBeApproved = (item: WorkItem, unseen = false) =>
  awaitsApproval(item) || (!unseen && item.failure_kind === 'gates_changed');

/** On a first try, it is often the detected check that is wrong for this machine. */
const adviceOnRedTrunk = (project: string) =>
  plainLine(
    `\`foundry validate ${shellWord(project)}\` shows how trunk fails. If a check is the wrong one, give others with \`foundry registry edit ${shellWord(project)} --check "<command>"\`. If it needs more of this machine than the sandbox shows, that command also takes --no-sandbox.`,
  );

const questionFor = (item: WorkItem) =>
  awaitsApproval(item)
    ? 'Land it?'
    : `No reviewer has seen this, since ${plainLine(item.reason)}. Land it if the new checks pass?`;

/** Returns the revision that it has shown. */
async function showWork(daemon: Daemon, item: WorkItem): Promise<string | undefined> {
  print();
  const revision =
    (item.preservation_ref ?? item.landed_commit) && (await printDiff(daemon, item.id, false, false));
  const verdict = fields({
    Verdict: item.verdict,
    'Still to do': item.gaps.join('; '),
    'Flaky checks': item.flaky_checks.join(', '),
    'Tests changed': item.weakened_tests.join(', '),
    'Ignored, not kept': item.ignored_files.join(', '),
    Spent: item.spend && describeSpend(item.spend),
  });
  if (item.spend) print(`\n${paragraphs(describeAccounts(item), verdict)}\n`);
  return revision;
}

async function land(
  daemon: Daemon,
  { id }: WorkItem,
  revision: string | undefined,
  { origin, json }: TaskArgs,
): Promise<WorkItem> {
  const cursor = await currentCursor(daemon);
  const { item } = await daemon.extensions.landWorkItem({ id, revision, operator_origin: originOf(origin) });
  if (!item) throw new Error(`the daemon did not say what lands ${id}`);
  return followLanding(daemon, item, cursor, json === true);
}
