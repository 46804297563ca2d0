import type { Provider } from '../agents/provider';
import { invalid, precondition } from '../errors';
import { sha256 } from '../ids';
import { checkName } from '../limits';
import { agentShortfall, usualBillingOf } from '../providers/offer';
import type { AdapterDefinition } from '../providers/registry';
import { checkBillingMode, checkSelection } from '../providers/request';
import { type Role, roleNamed } from '../scoped/roles/role';
import { lowerWithoutAccents } from '../text';
import { STAGE_IDS, STAGES, type StageId, stageNamed } from './stages';

export const PRODUCT_BILLING = ['local', 'subscription'] as const;

export interface ProductSettings {
  adapter: string;
  model?: string;
  reasoning?: string;
  billing: { mode: (typeof PRODUCT_BILLING)[number]; confirmed: boolean };
  /** In the place of a stage's usual role. */
  roles: Partial<Record<StageId, string>>;
}

export interface StageRecord {
  /** What it was made from. It counts for as long as that is unchanged. */
  basis: string;
  completed_at: string;
  approval?: { revision: string; approved_at: string };
  /** The hash of the Test report, which is Foundry's record and counts only unedited. */
  report?: string;
  receipt?: string;
  commit?: string;
}

export interface BuildProgress {
  basis: string;
  /** By a hash of the task's id and text, so that a reworded task is built again. */
  done: Record<string, { receipt: string; commit: string; repairs: number }>;
  /** What the Test stage found wanting. */
  findings?: string[];
}

/** A run that has begun. It is left behind by one that is killed. */
export interface Activity {
  stage: StageId;
  started_at: string;
  /** During a turn: the files that it may not change, in base64, or null for one that did not exist. */
  guarded?: Record<string, string | null>;
}

export interface Product {
  version: 1;
  id: string;
  name: string;
  slug: string;
  created_at: string;
  settings: ProductSettings;
  /** The registry that it was created with. */
  adapters: AdapterDefinition[];
  stages: Partial<Record<StageId, StageRecord>>;
  build?: BuildProgress;
  /** Counts the runs that came to an end. One that was cut short keeps its number, so that its paid turns are reused. */
  round: number;
  activity?: Activity;
  setback?: { stage: StageId; kind: 'failed' | 'interrupted'; message: string };
}

export function slugOf(name: string): string {
  checkName('the name', name);
  const words = lowerWithoutAccents(name).match(/[a-z0-9]+/g);
  return words?.join('-').slice(0, 60).replace(/-$/, '') ?? `product-${sha256(name).slice(0, 8)}`;
}

export const roleNameFor = ({ roles }: ProductSettings, stage: StageId) => roles[stage] ?? STAGES[stage].role;

/** The Test stage must be unable to write, and every other that writes files must be able to. */
export function roleFor(settings: ProductSettings, stage: StageId, catalog: readonly Role[]): Role {
  const role = roleNamed(catalog, roleNameFor(settings, stage), `the role for ${stage}`);
  const needed = stage === 'verify' ? 'read-only' : 'workspace-write';
  if (stage !== 'research' && role.sandbox !== needed)
    throw invalid(
      `${STAGES[stage].label} needs a ${needed} role, and "${role.name}" is ${role.sandbox}; \`foundry roles\` lists them`,
    );
  return role;
}

export function settingsFor(
  provider: Provider,
  choices: Pick<ProductSettings, 'model' | 'reasoning'>,
): ProductSettings {
  const shortfall = agentShortfall(provider);
  if (shortfall) throw precondition(shortfall);
  checkSelection(provider, choices);
  const mode = usualBillingOf(provider);
  if (!mode)
    throw precondition(
      `the adapter "${provider.name}" has only api billing, which products never use; choose one with local or subscription billing`,
    );
  return { adapter: provider.name, ...choices, billing: { mode, confirmed: false }, roles: {} };
}

export interface SettingsChange extends Partial<Pick<ProductSettings, 'adapter' | 'model' | 'reasoning'>> {
  billing?: ProductSettings['billing']['mode'];
  confirmed?: boolean;
  /** Each as STAGE=NAME. */
  roles?: readonly string[];
}

/** Consent is to one adapter and one way of billing, and ends when either changes. */
export function reconfigured(
  before: ProductSettings,
  change: SettingsChange,
  provider: Provider,
  catalog: readonly Role[],
): ProductSettings {
  const base = provider.name === before.adapter ? before : settingsFor(provider, {});
  const mode = change.billing ?? base.billing.mode;
  const settings: ProductSettings = {
    adapter: provider.name,
    model: (change.model ?? base.model) || undefined,
    reasoning: (change.reasoning ?? base.reasoning) || undefined,
    billing: { mode, confirmed: change.confirmed ?? (mode === base.billing.mode && base.billing.confirmed) },
    roles: { ...before.roles },
  };
  checkBillingMode(provider, mode);
  checkSelection(provider, settings);
  for (const assignment of change.roles ?? []) {
    const [, word = '', name] = /^([^=]*)=(.+)$/.exec(assignment) ?? [];
    const stage = stageNamed(word);
    if (!stage || !name)
      throw invalid(`--role "${assignment}" is not STAGE=NAME; use a stage from ${STAGE_IDS.join(', ')}`);
    settings.roles[stage] = name.trim();
    roleFor(settings, stage, catalog);
  }
  return settings;
}

export const lacksConsent = ({ billing }: ProductSettings) => billing.mode !== 'local' && !billing.confirmed;
