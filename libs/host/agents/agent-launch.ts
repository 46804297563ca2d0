import type { Resumption } from '#domain/agents/adapter';
import { ADAPTERS } from '#domain/agents/adapters/index';
import { protocolInput } from '#domain/agents/adapters/jsonl';
import type { PriceBook } from '#domain/agents/cost';
import { type AgentRole, isCli, type Provider } from '#domain/agents/provider';
import type { Environment } from '#domain/processes/environment';
import { offerOf, usualBillingOf } from '#domain/providers/offer';
import { DEFAULT_BUDGET, type ProviderRequest } from '#domain/providers/request';
import { AGENT_CAPABILITIES } from '#domain/providers/terms';
import type { Place, PlacedLaunch } from '../processes/place';
import type { Supervision } from '../processes/supervision';
import { providerEnvironment } from './agent-environment';

export interface AgentRequest extends AgentRole {
  provider: Provider;
  executable: string;
  prompt: string;
  place: Place;
  workItem: string;
  deadlineMs: number;
  transcriptPath: string;
  prices: PriceBook;
  resume?: Resumption;
  /** The request as its caller made it, which a JSONL adapter is given whole. */
  stated?: { request: ProviderRequest; attempt: number };
  /** Overrides the provider's own variables. */
  env?: Environment;
  /** It is dismissed once it begins more model calls than this. */
  maxSteps?: number;
}

export function launchOf(supervision: Supervision, request: AgentRequest, resultPath: string): PlacedLaunch {
  const { provider, access, resume } = request;
  const model = provider.models[request.tier];
  const effort = provider.effort[request.effort];
  const args = isCli(provider.kind)
    ? ADAPTERS[provider.kind].args({ model, effort, access, extraArgs: provider.args, resume })
    : provider.args;
  return {
    argv: [request.executable, ...provider.command.slice(1), ...args],
    commits: true,
    env: {
      ...providerEnvironment(provider, access, supervision.env),
      ...(provider.kind === 'command' && {
        FOUNDRY_RESULT_FILE: resultPath,
        FOUNDRY_MODEL: model,
        FOUNDRY_EFFORT: effort,
      }),
      ...request.env,
      FOUNDRY_ROLE: request.role,
      FOUNDRY_ACCESS: access,
      FOUNDRY_WORK_ITEM: request.workItem,
      TRACEPARENT: supervision.traceParent,
    },
    stdin:
      provider.kind === 'jsonl'
        ? protocolInput(provider, request.stated?.request ?? requestOfQueuedWork(request), {
            task_id: request.workItem,
            attempt: request.stated?.attempt ?? 1,
            session_id: resume?.conversation,
          })
        : request.prompt,
    stdoutPath: request.transcriptPath,
    stopFile: supervision.stopFile,
    callerLock: supervision.callerLock,
    deadline_ms: request.deadlineMs,
    idle_ms: provider.idle_secs * 1000,
  };
}

/** Naming an adapter as a project's agent is the owner's consent to its subscription, and never to API billing. */
function requestOfQueuedWork({
  provider,
  prompt,
  tier,
  effort,
  access,
  deadlineMs,
}: AgentRequest): ProviderRequest {
  const { capabilities } = offerOf(provider);
  return {
    adapter: provider.name,
    prompt,
    model: (capabilities.includes('model_selection') && provider.models[tier]) || undefined,
    reasoning: (capabilities.includes('reasoning_selection') && provider.effort[effort]) || undefined,
    permissions: { sandbox: access === 'full' ? 'workspace-write' : 'read-only' },
    required_capabilities: AGENT_CAPABILITIES,
    billing: { mode: usualBillingOf(provider) ?? 'local', confirmed: true, allow_api: false },
    budget: { ...DEFAULT_BUDGET, max_elapsed_seconds: Math.ceil(deadlineMs / 1000) },
  };
}
