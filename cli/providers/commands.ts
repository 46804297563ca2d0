import type { Argv } from 'yargs';
import { parseDocument } from '#domain/documents/json-document';
import { offerOf } from '#domain/providers/offer';
import { parseRequest } from '#domain/providers/request';
import { isUncertain, type ProviderTask, taskView } from '#domain/providers/task';
import { BILLING_MODES } from '#domain/providers/terms';
import { SANDBOXES } from '#domain/scoped/roles/role';
import { adaptersOfProject, describeAdapters, providerNamed } from '#operations/providers/adapters';
import type { TaskSite } from '#operations/providers/attempt';
import { runProviderTask } from '#operations/providers/run-task';
import { cancelTask, reconcileTask } from '#operations/providers/settle-task';
import { ProviderTaskStore } from '#stores/providers/task-store';
import { chosen, countOption, defineCommand, listOption, textOption, UsageError } from '../command';
import { readInput } from '../input';
import { withProgress } from '../output/progress';
import { show } from '../output/terminal';
import { PROJECT_OPTION, rootOf, untilInterrupted, type WorkOptions } from '../scoped/open';
import { payerOf } from '../spend/payer';
import { adapterTable, describeTask, taskTable } from './render';

const REQUEST_OPTIONS = {
  adapter: textOption('A name from `foundry provider`'),
  prompt: textOption('What to ask'),
  model: textOption("In the place of the adapter's own"),
  reasoning: textOption("In the place of the adapter's own"),
  sandbox: textOption(`${SANDBOXES.join(' or ')} (else read-only)`),
  require: listOption('A capability that the adapter must have'),
  billing: textOption(`${BILLING_MODES.join(', ')} (else local)`),
  confirmed: { type: 'boolean', describe: 'Consent to that billing' },
  'allow-api': { type: 'boolean', describe: 'Permit billing by use' },
  'max-api-dollars': textOption('The cap under api billing'),
  'max-attempts': countOption('--max-attempts', 'Tries, while the service is unavailable (else 1)', 10),
  'max-concurrency': countOption('--max-concurrency', 'Tasks at once in the project (else 1)', 64),
  timeout: countOption('--timeout', 'Seconds for all attempts (else 300)', 86_400),
} as const;

async function siteOf({ project }: WorkOptions): Promise<TaskSite> {
  const root = await rootOf(project);
  return { ...payerOf(root), tasks: new ProviderTaskStore(root) };
}

function showTask(args: WorkOptions, { tasks }: TaskSite, task: ProviderTask): void {
  const { log } = tasks.files(task.id);
  show(args, { ...taskView(task), log }, describeTask(task, log));
}

const withTaskId = (yargs: Argv<WorkOptions>, verb: string) =>
  yargs
    .positional('task_id', { type: 'string', demandOption: true })
    .example(`foundry provider ${verb} pt_5b1e0c7a9d3f42e8a6c41b70`, '');

export const providerCommand = defineCommand({
  command: 'provider',
  describe: "List a project's adapters, and put single requests to them",
  builder: (yargs) =>
    yargs
      .option('project', PROJECT_OPTION)
      .command(
        'run',
        'Put one request to an adapter, and wait for its answer',
        (run) =>
          run
            .options(REQUEST_OPTIONS)
            .option('request', textOption('A JSON file with the whole request; - is stdin'))
            .conflicts('request', Object.keys(REQUEST_OPTIONS))
            .example(
              'foundry provider run --adapter claude --prompt "List the TODOs" --billing subscription --confirmed',
              '',
            )
            .example('foundry provider run --request request.json', ''),
        async (args) => {
          if (args.request === undefined && (args.adapter === undefined || args.prompt === undefined))
            throw new UsageError('give --adapter and --prompt, or --request');
          const site = await siteOf(args);
          const file = args.request || '-';
          const request =
            args.request === undefined
              ? parseRequest('the request', {
                  adapter: args.adapter,
                  prompt: args.prompt,
                  model: args.model,
                  reasoning: args.reasoning,
                  permissions: { sandbox: args.sandbox },
                  required_capabilities: args.require,
                  billing: setOnly({
                    mode: args.billing && chosen('--billing is', args.billing, BILLING_MODES),
                    confirmed: args.confirmed,
                    allow_api: args.allowApi,
                  }),
                  budget: setOnly({
                    max_attempts: args.maxAttempts,
                    max_concurrency: args.maxConcurrency,
                    max_elapsed_seconds: args.timeout,
                    max_api_dollars:
                      args.maxApiDollars === undefined ? undefined : dollars(args.maxApiDollars),
                  }),
                })
              : parseRequest(
                  file,
                  parseDocument(file, Buffer.from(await readInput(file)), { type: 'object' }),
                );
          const provider = providerNamed(site.context, adaptersOfProject(site.tasks.root), request.adapter);
          const task = await withProgress(args, (progress) =>
            runProviderTask(site, provider, request, {
              signal: untilInterrupted(),
              onLaunch: ({ id }) => progress.begin(`${id} on ${provider.name} (${offerOf(provider).kind})`),
            }),
          );
          showTask(args, site, task);
          if (task.status !== 'completed') process.exitCode = 1;
        },
      )
      .command(
        'status [task_id]',
        "Show the project's provider tasks, or one of them",
        (status) => status.positional('task_id', { type: 'string' }).example('foundry provider status', ''),
        async (args) => {
          const site = await siteOf(args);
          if (args.task_id !== undefined) return showTask(args, site, site.tasks.get(args.task_id));
          const tasks = site.tasks.list();
          const none = 'No provider tasks. `foundry provider run` starts one.';
          show(args, { tasks: tasks.map(taskView) }, taskTable(tasks) || none);
        },
      )
      .command(
        'cancel <task_id>',
        'Stop a running task, and wait until that is confirmed',
        (cancel) => withTaskId(cancel, 'cancel'),
        async (args) => {
          const site = await siteOf(args);
          const task = await cancelTask(site, args.task_id);
          showTask(args, site, task);
          if (isUncertain(task)) process.exitCode = 1;
        },
      )
      .command(
        'reconcile <task_id>',
        'Settle an interrupted or unknown task, once nothing of it runs',
        (reconcile) => withTaskId(reconcile, 'reconcile'),
        async (args) => {
          const site = await siteOf(args);
          showTask(args, site, await reconcileTask(site, args.task_id));
        },
      ),
  async handler(args) {
    const { context, tasks } = await siteOf(args);
    const adapters = describeAdapters(context, adaptersOfProject(tasks.root));
    show(args, { adapters }, adapterTable(adapters));
  },
});

const setOnly = (fields: object) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

function dollars(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new UsageError('--max-api-dollars takes a sum such as 2.50');
}
