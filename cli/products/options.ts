import { PRODUCT_BILLING, type SettingsChange } from '#domain/products/product';
import { chosen, listOption, requiredOption, textOption, UsageError } from '../command';

export const PRODUCTS_DIR_OPTION = textOption(
  'Where products are kept (else FOUNDRY_PRODUCTS_DIR, or products in the home)',
);

const MODEL_OPTIONS = {
  model: textOption("In the place of the adapter's own"),
  reasoning: textOption("In the place of the adapter's own"),
};

export const NEW_OPTIONS = {
  idea: requiredOption('What to build, in your own words'),
  adapter: requiredOption('A name from `foundry providers`'),
  providers: textOption('A providers.json, which is saved with the product'),
  ...MODEL_OPTIONS,
} as const;

export const CONFIGURE_OPTIONS = {
  adapter: textOption('Another adapter; this ends your consent'),
  ...MODEL_OPTIONS,
  billing: textOption(`${PRODUCT_BILLING.join(' or ')}; a change ends your consent`),
  confirmed: { type: 'boolean', describe: 'Consent to that billing' },
  'revoke-consent': { type: 'boolean', describe: 'Take your consent back' },
  role: listOption('STAGE=NAME, with a name from `foundry roles`'),
} as const;

interface ConfigureArguments extends Pick<SettingsChange, 'adapter' | 'model' | 'reasoning' | 'confirmed'> {
  billing?: string;
  'revoke-consent'?: boolean;
  role?: string[];
}

export function settingsChangeOf(args: ConfigureArguments): SettingsChange {
  const { adapter, model, reasoning, billing, confirmed, role } = args;
  if (confirmed && args['revoke-consent'])
    throw new UsageError('give --confirmed or --revoke-consent, not both');
  const change = {
    adapter,
    model,
    reasoning,
    billing:
      billing === undefined
        ? undefined
        : chosen('a product cannot have the billing', billing, PRODUCT_BILLING),
    confirmed: args['revoke-consent'] ? false : confirmed,
    roles: role,
  };
  if (Object.values(change).every((value) => value === undefined))
    throw new UsageError(`name a setting to change, from --${Object.keys(CONFIGURE_OPTIONS).join(', --')}`);
  return change;
}
