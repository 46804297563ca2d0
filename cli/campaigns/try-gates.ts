import { judgeTrial, type TriedGate, trialRequest } from '#domain/campaigns/gate-trial';
import { precondition } from '#domain/errors';
import type { Payloads } from '#domain/events/catalogue';
import { paragraphs } from '#domain/markdown';
import { plural, shellWord } from '#domain/text';
import type { CampaignDetail } from '#proto/foundry';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { defineCommand, type Invocation } from '../command';
import { canAsk, confirm } from '../output/question';
import { plain, plainLine, print, printJson, show } from '../output/terminal';
import { runWorkflow } from '../runs/follow';
import { NAME_POSITIONAL } from './story';

const SHOWN_LINES = 8;

export const TRY_GATES_OPTION = {
  type: 'boolean',
  describe: 'Then run each done gate once, with no agent (default: ask, on a terminal)',
} as const;

function describeGate({ name, command, state, doubt, output }: TriedGate): string {
  const lines = state === 'green' ? [] : plain(output).split('\n').filter(Boolean).slice(-SHOWN_LINES);
  return [
    plainLine(`${name} ${doubt ? `looks wrong: ${doubt}` : `is ${state}`}`, 400),
    plainLine(`$ ${command}`, 400),
    ...lines,
  ].join('\n  ');
}

async function tryGates(daemon: Daemon, campaign: CampaignDetail, silent: boolean) {
  const { name, project, cycles_landed } = campaign;
  const { item, ending } = await runWorkflow<Payloads['validation_completed']>(
    daemon,
    {
      eventType: 'validation_requested',
      project,
      endsWith: 'validation_completed',
      payload: trialRequest(name),
    },
    silent,
  );
  if (!ending.success)
    throw precondition(`${name} is stored, but its gates could not be tried: ${item.reason}`);
  const { gates, summary, looksWrong } = judgeTrial(ending.results ?? [], { hasBegun: cycles_landed > 0 });
  if (looksWrong) process.exitCode = 1;
  const advice = `To correct a gate: foundry campaign edit ${shellWord(name)} --file <file> --reason "<why>"`;
  return {
    trial: { gates, summary, looks_wrong: looksWrong },
    text: paragraphs(
      ...gates.map(describeGate),
      plainLine(`${name}: ${summary}.`, 400),
      looksWrong && plainLine(advice, 400),
    ),
  };
}

/** Shows a definition that has just been stored, and tries its gates if its owner wants that. */
export async function offerTrial(
  daemon: Daemon,
  campaign: CampaignDetail,
  { tryGates: wanted, json, offline }: Invocation & { tryGates?: boolean },
  standing: string,
): Promise<void> {
  if (json) {
    const tried = wanted ? await tryGates(daemon, campaign, true) : undefined;
    return printJson({ ...campaign, ...(tried && { gate_trial: tried.trial }) });
  }
  print(standing);
  const count = campaign.done_evidence.filter(({ kind }) => kind === 'gate').length;
  if (count === 0 || wanted === false) return;
  const gates = `its ${plural(count, 'gate')}`;
  if (wanted || (canAsk && !offline && (await confirm(`Try ${gates} now? No agent runs.`))))
    return print((await tryGates(daemon, campaign, false)).text);
  print(
    plainLine(`To try ${gates}, with no agent: foundry campaign try-gates ${shellWord(campaign.name)}`, 400),
  );
}

export const tryGatesCommand = defineCommand({
  command: 'try-gates <name>',
  describe: 'Run each done gate once, with no agent; exit 1 if one looks wrong',
  builder: (yargs) =>
    yargs.positional('name', NAME_POSITIONAL).example('foundry campaign try-gates csv-export', ''),
  handler: (args) =>
    withDaemon(args, async (daemon) => {
      const { campaign } = await daemon.foundry.getCampaign({ name: args.name });
      if (!campaign) return;
      const { trial, text } = await tryGates(daemon, campaign, args.json === true);
      show(args, trial, text);
    }),
});
