import { issuePrompt } from '#domain/deliveries/issues';
import { describeSpend } from '#domain/spend/describe';
import { withDaemon } from '../client/connect';
import {
  countOption,
  defineCommand,
  KEY_OPTION,
  listOption,
  ORIGIN_OPTION,
  originOf,
  requiredWord,
  THROTTLE_OPTION,
  textOption,
  UsageError,
  WAIT_OPTION,
} from '../command';
import { readInput } from '../input';
import { withoutUnset } from '../output/format';
import { colors, plainLine, print, printJson } from '../output/terminal';
import { projectNamed } from '../registry/lookup';
import { follow, submitTask } from '../runs/follow';
import { renderTrace } from '../runs/render-trace';
import { limitOptions, limitsOf } from '../spend/limit-options';
import { closingLine } from '../work-items/closing-line';
import { ORDERING_OPTIONS, orderingOf } from '../work-items/ordering-options';

export const taskCommand = defineCommand({
  command: 'task <project> [description]',
  describe: 'Have an agent do a task, and land it if it passes',
  builder: (yargs) =>
    yargs
      .positional('project', requiredWord("A registered name, or its checkout's path"))
      .positional('description', { type: 'string', describe: 'What the agent is to do' })
      .option('file', { ...textOption('Read the description from a file, or from stdin with -'), nargs: 1 })
      .option(
        'issue',
        countOption('--issue', "Resolve this issue of the project's GitHub repository", 2 ** 31),
      )
      .option(
        'loop',
        textOption("Claim this open loop of the project's memory; it is the description if you give none"),
      )
      .option('agent', textOption("A provider to use instead of the project's"))
      .option('wait', WAIT_OPTION)
      .option('base', textOption('Carry on from earlier work: a branch, a commit or bundle:<path>'))
      .option(
        'labels',
        listOption("Labels that its worker needs besides the project's, with commas between them"),
      )
      .options(limitOptions('it and its resumptions'))
      .options(ORDERING_OPTIONS)
      .option('origin', ORIGIN_OPTION)
      .option('idempotency-key', KEY_OPTION)
      .option('throttle', THROTTLE_OPTION)
      .example('foundry task myapp "Fix the date parsing bug"', '')
      .example('foundry task myapp --issue 42', '')
      .example('foundry task myapp --loop loop_5f0c1e7a9b3d42c68e1f07ab', '')
      .example('foundry task myapp --file plan.md --agent codex --no-wait', ''),
  async handler(args) {
    const words = [args.description, ...((args['--'] as string[] | undefined) ?? [])];
    const description = await descriptionOf(words, args.file);
    if (description.trim() === '' && args.issue === undefined && args.loop === undefined)
      throw new UsageError('the task has no description; say what the agent is to do');
    const payload = {
      workflow: 'task',
      prompt: description,
      operator_origin: originOf(args.origin),
      agent_provider: args.agent,
      base_ref: args.base,
      memory_loop: args.loop,
      worker_labels: args.labels,
      ...limitsOf(args),
    };
    await withDaemon(args, async (daemon) => {
      const project = await projectNamed(daemon, args.project);
      const issue =
        args.issue === undefined
          ? undefined
          : await daemon.extensions.getIssue({ project, number: args.issue });
      const fromIssue = issue && { github_issue: issue, prompt: issuePrompt(issue, description) };
      const request = { project, ...payload, ...fromIssue, ...(await orderingOf(daemon, args)) };
      const { throttle, idempotencyKey } = args;
      const submission = await submitTask(daemon, request, { project, throttle, idempotencyKey });
      const { work_item_id: id, event_id } = submission;
      const queued = `${submission.duplicate ? 'That key has already queued' : 'Queued'} ${id} for ${plainLine(project)}.`;
      if (!args.wait) {
        return args.json
          ? printJson({ id, event_id })
          : print(`${queued} Follow it with \`foundry logs ${id} -f\`.`);
      }
      if (!args.json) print(`${queued} ${colors.dim('Ctrl+C stops watching, not the task.')}`);
      const item = await follow(daemon, submission, { silent: args.json === true });
      if (item.state !== 'landed') process.exitCode = 1;
      if (args.json) return printJson(withoutUnset(item));
      // A task that ended before it had a workspace has nothing to add to its one line.
      if (item.worktree) print(`\n${renderTrace(await daemon.foundry.trace({ event_id }), { brief: true })}`);
      if (item.spend) print(`Spent: ${describeSpend(item.spend)}`);
      print(`\n${closingLine(item)}`);
    });
  },
});

async function descriptionOf(words: (string | undefined)[], file: string | undefined): Promise<string> {
  const given = words.filter((word) => word !== undefined).join(' ');
  if (file !== undefined && given !== '') throw new UsageError('give a description or --file, not both');
  return file === undefined ? given : readInput(file);
}
