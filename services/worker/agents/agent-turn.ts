import { join } from 'node:path';
import type { Resumption } from '#domain/agents/adapter';
import { ADAPTERS } from '#domain/agents/adapters/index';
import { INSTRUCTION_FILES, withInstructions } from '#domain/agents/instructions';
import {
  type AgentRole,
  findProvider,
  isCli,
  missingAgentMessage,
  type Provider,
} from '#domain/agents/provider';
import { resumptionAfter } from '#domain/agents/resumption';
import { type SessionOutcome, type SessionStarted, sessionEnded } from '#domain/agents/session';
import { overspent } from '#domain/campaigns/campaign';
import { campaignOf } from '#domain/campaigns/cycles';
import { hasCode, messageOf, precondition } from '#domain/errors';
import { DAILY_BUDGET_SPENT, dailyBudgetSpent, waitsForSettings } from '#domain/pacing/pace';
import { holdOn } from '#domain/pacing/provider-holds';
import { queueShortfall } from '#domain/providers/offer';
import { timestamp } from '#domain/time';
import { findCommittedAgent, findInstalledAgent } from '#host/agents/find-agent';
import { runAgent } from '#host/agents/run-agent';
import type { Git } from '#host/git/git';
import { sessionFiles } from '#host/processes/session-folder';
import { MOST_INTERRUPTIONS } from '#host/processes/supervision';
import type { Workspace } from '#host/workspaces/workspace';
import { defaultProviderName } from '#operations/agents/providers';
import { campaignSpend } from '#operations/campaigns/queries';
import { spentToday } from '#operations/spend/spend';
import type { BlockScope } from '../engine/block';
import { Deferred, type Run } from '../engine/run';
import { mirrorOf, repositoryOf } from '../tasks/run-workspace';

/** The item's campaign may launch no more agents. */
export class BudgetSpent extends Error {}

interface Turn extends AgentRole {
  /** Tells this turn from another in the same block. */
  name: string;
  prompt: string;
  workspace: Workspace;
  /** In the place of the provider's model for the tier. */
  model?: string;
}

/** The mirror has trunk once a task's workspace is prepared, and stays where it is if the owner's checkout moves. */
const trunkReader = async (run: Run): Promise<Git> =>
  (run.find('worktree_prepared') ? await mirrorOf(run) : repositoryOf(run)).git;

function providersOrWait({ context }: Run): Provider[] {
  try {
    return context.settings.providers();
  } catch (error) {
    throw new Deferred(waitsForSettings(messageOf(error)));
  }
}

/** Looked up for every session, so that a corrected agents.json helps an item that is already waiting. */
export async function resolveAgent(run: Run): Promise<{ provider: Provider; executable: string }> {
  const { home, env } = run.context;
  const { trunk_commit } = run.latest('gate_resolution_completed');
  const provider = findProvider(providersOrWait(run), run.item.provider ?? defaultProviderName(run.context));
  const shortfall = queueShortfall(provider);
  if (shortfall) throw precondition(shortfall);
  const executable =
    (await findCommittedAgent(provider, await trunkReader(run), trunk_commit)) ??
    findInstalledAgent(provider, home, env);
  if (executable === undefined) throw precondition(missingAgentMessage(provider));
  return { provider, executable };
}

async function agentForSession(run: Run, { access }: Turn): ReturnType<typeof resolveAgent> {
  run.throwIfStopped();
  const name = campaignOf(run.item);
  const campaign =
    name === undefined ? undefined : run.context.campaigns.list().find((each) => each.name === name);
  const spent = campaign && overspent(campaign, campaignSpend(run.context, campaign));
  if (spent) throw new BudgetSpent(spent);
  // A review still runs, so that work which is paid for can land.
  if (
    access === 'full' &&
    dailyBudgetSpent(run.context.settings.limits(), spentToday(run.context, Date.now()))
  )
    throw new Deferred(DAILY_BUDGET_SPENT);
  // A hold that began after this item started binds its next session too.
  const hold = run.context.ledger.read(({ holds }) => holdOn(holds, run.item.provider));
  if (hold && Date.parse(hold.until) > Date.now())
    throw new Deferred({ kind: hold.kind, message: hold.message, retry_at: hold.until });
  try {
    return await resolveAgent(run);
  } catch (error) {
    if (!hasCode(error, 'INVALID_ARGUMENT', 'FAILED_PRECONDITION')) throw error;
    // It was found when the task began, so it is being upgraded or its settings edited. Paid work can wait for that.
    throw new Deferred({ kind: 'transient', message: messageOf(error) });
  }
}

/** Gets one answer from the agent, through however many sessions interruptions and provider faults make it take. */
export async function agentTurn(scope: BlockScope, turn: Turn): Promise<SessionOutcome> {
  const { run } = scope;
  let resume: Resumption | undefined;
  let interruptions = 0;
  for (let attempt = 1; ; attempt++) {
    const name = `${turn.name}-${attempt}`;
    const outcome = await agentSession(scope, name, turn, resume);
    if (outcome.fault) {
      // The run comes this way again after its wait, as a later attempt of the item, and then goes on.
      const faultedIn = await scope.step(`${name}-fault`, () => run.item.attempt);
      if (faultedIn === run.item.attempt) throw new Deferred(outcome.fault);
    } else {
      const resumeRefused =
        resume !== undefined &&
        outcome.failure !== undefined &&
        !outcome.heardFromModel &&
        outcome.failure.kind !== 'stopped';
      const again = outcome.failure?.kind === 'lost' || resumeRefused;
      if (!again || ++interruptions > MOST_INTERRUPTIONS) {
        if (!outcome.failure) await noteProviderWorks(run);
        return outcome;
      }
    }
    resume = resumptionAfter(resume, outcome);
  }
}

async function agentSession(
  scope: BlockScope,
  name: string,
  turn: Turn,
  resume: Resumption | undefined,
): Promise<SessionOutcome> {
  const { run } = scope;
  const { home, settings, spend } = run.context;
  const { trunk_commit, timeout_secs } = run.latest('gate_resolution_completed');
  const sessionId = `${run.item.id}-${scope.sessionName(name)}`;
  const transcriptPath = join(home.agentSessions, `${sessionId}.jsonl`);
  const started = ({ name: provider, kind, models }: Provider): SessionStarted => ({
    session_id: sessionId,
    agent_type: kind,
    provider,
    role: turn.role,
    model: models[turn.tier] || undefined,
    working_dir: turn.workspace.folder,
    source_log_path: transcriptPath,
    stderr_path: sessionFiles(scope.sessionFolder(name)).stderr,
    tier: turn.tier,
    effort: turn.effort,
    access: turn.access,
  });

  const agent = await scope.step(
    `${name}-started`,
    async () => {
      const { provider, executable } = await agentForSession(run, turn);
      const models = { ...provider.models, ...(turn.model && { [turn.tier]: turn.model }) };
      return { provider: { ...provider, models }, executable };
    },
    ({ provider }) => [{ event_type: 'agent_session_started', payload: started(provider) }],
  );
  const session = async () => {
    const { kind } = agent.provider;
    // Read from trunk, so that the work under review cannot instruct its reviewer.
    const prompt = !isCli(kind)
      ? turn.prompt
      : withInstructions(
          turn.prompt,
          await (await trunkReader(run)).readTexts(trunk_commit, INSTRUCTION_FILES),
          ADAPTERS[kind].readsInstructions,
        );
    const limits = { deadlineMs: timeout_secs * 1000, prices: settings.prices() };
    const outcome = await runAgent(scope, name, {
      ...turn,
      ...agent,
      ...limits,
      prompt,
      place: turn.workspace,
      workItem: run.item.id,
      transcriptPath,
      resume,
    });
    const { id: item, project } = run.item;
    const { usage, cost } = outcome;
    await spend.record({
      version: 1,
      session: sessionId,
      item,
      project,
      provider: agent.provider.name,
      campaign: campaignOf(run.item),
      at: timestamp(Date.now()),
      usage,
      cost,
    });
    return outcome;
  };
  return scope.step(`${name}-ended`, session, (outcome) => [
    { event_type: 'agent_session_ended', payload: sessionEnded(sessionId, outcome) },
  ]);
}

/** A good session ends the item's run of transient faults, and a hold whose time is up. */
async function noteProviderWorks(run: Run): Promise<void> {
  const { provider, transient_faults } = run.item;
  const held = run.context.ledger.read(({ holds }) => holdOn(holds, provider));
  if (provider === undefined || !(held || transient_faults)) return;
  await run.updateItem((ledger, item) => {
    if (Date.parse(holdOn(ledger.holds, provider)?.until ?? '') <= Date.now())
      ledger.setHold(provider, undefined);
    ledger.apply({ item: { ...item, transient_faults: undefined }, events: [] });
  });
}
