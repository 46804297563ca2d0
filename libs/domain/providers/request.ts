import type { Provider } from '../agents/provider';
import { conform, listOf, NONBLANK, type Schema } from '../documents/schema';
import { invalid, precondition } from '../errors';
import type { JsonObject } from '../json';
import { checkSize } from '../limits';
import { type Role, SANDBOXES } from '../scoped/roles/role';
import { offerOf } from './offer';
import { checkOutputSchema } from './output';
import { BILLING_MODES, type BillingMode, CAPABILITIES, type Capability } from './terms';

export interface Billing {
  mode: BillingMode;
  confirmed: boolean;
  allow_api: boolean;
}

export interface Budget {
  max_attempts: number;
  max_concurrency: number;
  max_elapsed_seconds: number;
  max_api_dollars: number;
}

export interface ProviderRequest {
  adapter: string;
  prompt: string;
  model?: string;
  reasoning?: string;
  permissions: { sandbox: Role['sandbox'] };
  output_schema?: JsonObject;
  required_capabilities: Capability[];
  billing: Billing;
  budget: Budget;
}

export const DEFAULT_BUDGET: Budget = {
  max_attempts: 1,
  max_concurrency: 1,
  max_elapsed_seconds: 300,
  max_api_dollars: 0,
};

const whole = (maximum: number): Schema => ({ type: 'integer', minimum: 1, maximum });
const group = (properties: Record<string, Schema>): Schema => ({ type: 'object', properties });

const SCHEMA: Schema = {
  ...group({
    adapter: NONBLANK,
    prompt: NONBLANK,
    model: NONBLANK,
    reasoning: NONBLANK,
    permissions: group({ sandbox: { enum: SANDBOXES } }),
    output_schema: { type: 'object' },
    required_capabilities: listOf({ enum: CAPABILITIES }),
    billing: group({
      mode: { enum: BILLING_MODES },
      confirmed: { type: 'boolean' },
      allow_api: { type: 'boolean' },
    }),
    budget: group({
      max_attempts: whole(10),
      max_concurrency: whole(64),
      max_elapsed_seconds: whole(86_400),
      max_api_dollars: { type: 'number', minimum: 0 },
    }),
  }),
  required: ['adapter', 'prompt'],
};

type Given = Pick<ProviderRequest, 'adapter' | 'prompt'> & {
  [Key in keyof ProviderRequest]?: Partial<ProviderRequest[Key]>;
};

/** What is left out takes the value that can do and cost the least. */
export function parseRequest(source: string, value: unknown): ProviderRequest {
  const given = conform<Given>(source, SCHEMA, value);
  const { adapter, prompt, model, reasoning, output_schema, required_capabilities = [] } = given;
  checkSize('the prompt', Buffer.byteLength(prompt));
  if (output_schema) checkOutputSchema(source, output_schema);
  return {
    adapter,
    prompt,
    model,
    reasoning,
    permissions: { sandbox: given.permissions?.sandbox ?? 'read-only' },
    output_schema,
    required_capabilities: required_capabilities.filter((capability) => capability !== undefined),
    billing: { mode: 'local', confirmed: false, allow_api: false, ...given.billing },
    budget: { ...DEFAULT_BUDGET, ...given.budget },
  };
}

export function checkSelection(
  provider: Provider,
  { model, reasoning }: Pick<ProviderRequest, 'model' | 'reasoning'>,
) {
  const { capabilities } = offerOf(provider);
  if (model && !capabilities.includes('model_selection'))
    throw invalid(`the adapter "${provider.name}" lacks model_selection; leave the model out`);
  if (reasoning && !capabilities.includes('reasoning_selection'))
    throw invalid(`the adapter "${provider.name}" lacks reasoning_selection; leave the reasoning out`);
}

export function checkBillingMode(provider: Provider, mode: BillingMode): void {
  const { billing_modes } = offerOf(provider);
  if (!billing_modes.includes(mode))
    throw precondition(
      `the adapter "${provider.name}" has no ${mode} billing; choose ${billing_modes.join(' or ')} with --billing`,
    );
}

/** All that is refused before anything is launched. */
export function checkRequest(provider: Provider, request: ProviderRequest): void {
  const { billing, budget, permissions, output_schema } = request;
  const needed = new Set([
    ...request.required_capabilities,
    ...(output_schema ? (['structured_output'] as const) : []),
    ...(permissions.sandbox === 'workspace-write' ? (['tools', 'permissions'] as const) : []),
  ]);
  const lacking = [...needed].filter((capability) => !offerOf(provider).capabilities.includes(capability));
  if (lacking.length > 0)
    throw precondition(
      `the adapter "${provider.name}" lacks ${lacking.join(', ')}; choose another from \`foundry provider\`, or ask for less`,
    );
  checkSelection(provider, request);
  checkBillingMode(provider, billing.mode);
  if (billing.mode !== 'local' && !billing.confirmed)
    throw precondition(
      `${billing.mode} billing needs your consent; add --confirmed, or billing.confirmed in a request`,
    );
  if (billing.mode === 'api' && !(billing.allow_api && budget.max_api_dollars > 0))
    throw precondition(
      'api billing needs a permission and a cap; add --allow-api and --max-api-dollars, or billing.allow_api and budget.max_api_dollars in a request',
    );
}
