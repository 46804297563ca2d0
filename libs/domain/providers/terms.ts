export const ADAPTER_KINDS = ['agent-runtime', 'bounded-model'] as const;
export const BILLING_MODES = ['local', 'subscription', 'api'] as const;
export const CAPABILITIES = [
  'jsonl',
  'structured_output',
  'resume',
  'cancel',
  'permissions',
  'tools',
  'browser',
  'model_selection',
  'reasoning_selection',
] as const;

export type BillingMode = (typeof BILLING_MODES)[number];
export type Capability = (typeof CAPABILITIES)[number];

/** What a provider says that it can do, and how it may be paid for. */
export interface Offer {
  kind: (typeof ADAPTER_KINDS)[number];
  capabilities: Capability[];
  billing_modes: BillingMode[];
}

/** What it takes to work in a repository unattended. */
export const AGENT_CAPABILITIES: Capability[] = ['tools', 'jsonl', 'cancel', 'permissions'];
