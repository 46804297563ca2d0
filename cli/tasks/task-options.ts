import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { ArgumentsCamelCase, InferredOptionTypes } from 'yargs';
import { EFFORTS } from '#domain/agents/provider';
import { invalid, messageOf } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { checkAttachments } from '#domain/tasks/attachments';
import { checkAttachmentSize, HIGHEST_PRIORITY } from '#domain/tasks/limits';
import { saysWhatToDo, taskRequestOf } from '#domain/tasks/submission';
import type { Daemon } from '../client/daemon';
import type { GlobalOptions } from '../command';
import {
  chosen,
  countOption,
  KEY_OPTION,
  listOption,
  ORIGIN_OPTION,
  originOf,
  THROTTLE_OPTION,
  textOf,
  textOption,
  UsageError,
  WAIT_OPTION,
} from '../command';
import { readInput } from '../input';
import { colors, plainLine, print, show } from '../output/terminal';
import { follow, submitTask } from '../runs/follow';
import { warnIfUnbound } from '../spend/dollar-limit';
import { limitOptions, limitsOf } from '../spend/limit-options';
import { ORDERING_OPTIONS, orderingOf } from '../work-items/ordering-options';

const PRIORITY_WORDS: Record<string, number> = { low: -10, normal: 0, high: 10 };
const CHUNK_BYTES = 512 * 1024;

/** The flags that `task` and `do` share. */
export const TASK_OPTIONS = {
  file: { ...textOption('Read the description from a file, or from stdin with -'), nargs: 1 },
  issue: countOption('--issue', "Resolve this issue of the project's GitHub repository", 2 ** 31),
  loop: textOption("Claim this open loop of the project's memory; it is the description if you give none"),
  attach: listOption('An image or a document for the agent to read, which never lands (repeatable)'),
  approve: { type: 'boolean', describe: 'Checked and reviewed work waits for `queue land`' },
  agent: textOption("A provider to use instead of the project's"),
  reviewer: textOption("The provider that reviews it, instead of the project's or the one that codes"),
  model: textOption("The coding agent's model, instead of its provider's"),
  effort: {
    ...textOption(`The coding agent's effort: ${EFFORTS.join(', ')}`),
    coerce: (word: string) => chosen('--effort is', String(word), EFFORTS),
  },
  priority: {
    ...textOption(
      `high, low, or a number from -${HIGHEST_PRIORITY} to ${HIGHEST_PRIORITY}; the higher starts first`,
    ),
    nargs: 1,
    coerce(text: string): number {
      const word = String(text).trim().toLowerCase();
      const priority = Object.hasOwn(PRIORITY_WORDS, word)
        ? PRIORITY_WORDS[word]
        : Number(/^[+-]?\d+$/.exec(word)?.[0]);
      if (priority !== undefined && Math.abs(priority) <= HIGHEST_PRIORITY) return priority;
      throw new UsageError(
        `--priority takes high, normal, low, or a whole number from -${HIGHEST_PRIORITY} to ${HIGHEST_PRIORITY}`,
      );
    },
  },
  onto: textOption('Start from and land on this local branch, instead of trunk'),
  wait: WAIT_OPTION,
  base: textOption('Carry on from earlier work: a branch, a commit or bundle:<path>'),
  labels: listOption("Labels that its worker needs besides the project's, with commas between them"),
  ...limitOptions('it and its resumptions'),
  ...ORDERING_OPTIONS,
  origin: ORIGIN_OPTION,
  'idempotency-key': KEY_OPTION,
  throttle: THROTTLE_OPTION,
} as const;

export type TaskArgs = GlobalOptions &
  ArgumentsCamelCase<InferredOptionTypes<typeof TASK_OPTIONS> & { description: string | undefined }>;

/** What is to be asked, read before anything is started or stored. */
export async function readTask(args: TaskArgs) {
  const given = textOf(args.description, args);
  if (args.file !== undefined && given !== '') throw new UsageError('give a description or --file, not both');
  const description = args.file === undefined ? given : await readInput(args.file);
  if (!saysWhatToDo(description, args.issue, args.loop))
    throw new UsageError('the task has no description; say what the agent is to do');
  const files = await Promise.all((args.attach ?? []).map(readAttachment));
  checkAttachments(files);
  return { description, files };
}

async function readAttachment(path: string) {
  const refuse = (error: unknown) => {
    throw invalid(`cannot attach ${path} (${messageOf(error)}); give the path of a file`);
  };
  checkAttachmentSize(path, (await stat(path).catch(refuse)).size);
  const content = await readFile(path).catch(refuse);
  return { name: basename(path), sha256: sha256(content), content };
}

async function* chunksOf(content: Buffer) {
  for (let at = 0; at < content.length; at += CHUNK_BYTES)
    yield { data: content.subarray(at, at + CHUNK_BYTES) };
}

export type ReadTask = Awaited<ReturnType<typeof readTask>>;

/** Stores and looks up what is the same for every project, and returns how to queue the task in one. */
export async function prepareTask(daemon: Daemon, args: TaskArgs, { description, files }: ReadTask) {
  const choices = {
    description,
    origin: originOf(args.origin),
    loop: args.loop,
    attachments: files,
    approve: args.approve === true,
    agent: args.agent,
    reviewer: args.reviewer,
    model: args.model,
    effort: args.effort,
    priority: args.priority,
    onto: args.onto,
    base: args.base,
    labels: args.labels,
    ...limitsOf(args),
    ...(await orderingOf(daemon, args)),
  };
  for (const { content } of files) await daemon.extensions.addAttachment(chunksOf(content));
  return async (project: string, idempotencyKey: string | undefined) => {
    const issue =
      args.issue === undefined
        ? undefined
        : await daemon.extensions.getIssue({ project, number: args.issue });
    const request = taskRequestOf({ ...choices, project, issue });
    const root = { project, throttle: args.throttle, idempotencyKey, refuseUnknown: true };
    const submission = await submitTask(daemon, request, root);
    if (request.max_usd) await warnIfUnbound(daemon, { work_item_id: submission.work_item_id });
    return submission;
  };
}

/** Queues the task, and says so. With `--no-wait` it gives nothing, and otherwise the item as it has settled. */
export async function runTask(daemon: Daemon, project: string, args: TaskArgs, task: ReadTask) {
  const queue = await prepareTask(daemon, args, task);
  const submission = await queue(project, args.idempotencyKey);
  const { work_item_id: id, event_id } = submission;
  const queued = `${submission.duplicate ? 'That key has already queued' : 'Queued'} ${id} for ${plainLine(project)}.`;
  if (!args.wait)
    return void show(args, { id, event_id }, `${queued} Follow it with \`foundry logs ${id} -f\`.`);
  if (!args.json) print(`${queued} ${colors.dim('Ctrl+C stops watching, not the task.')}`);
  return follow(daemon, submission, { silent: args.json === true });
}
