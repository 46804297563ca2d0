import { plural } from '../text';

interface Used {
  sessions: number;
  input_tokens: number;
  output_tokens: number;
  usd?: number;
  basis: string;
}

export const dollars = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
export const tokensOf = (spend: Used | undefined) => (spend?.input_tokens ?? 0) + (spend?.output_tokens ?? 0);

export function describeCost({ usd, basis }: Pick<Used, 'usd' | 'basis'>): string | undefined {
  const qualifier = { list_priced: 'about ', partially_priced: 'at least ' }[basis] ?? '';
  return usd === undefined ? undefined : qualifier + dollars(usd);
}

export function describeSpend(spend: Used): string {
  const used = tokensOf(spend);
  return [
    plural(spend.sessions, 'agent session'),
    used > 0 && `${used.toLocaleString('en')} tokens`,
    describeCost(spend) ?? 'cost unknown',
  ]
    .filter(Boolean)
    .join(', ');
}

export const describeLimits = ({ max_usd, max_tokens }: { max_usd?: number; max_tokens?: number }) =>
  [max_usd && dollars(max_usd), max_tokens && `${max_tokens.toLocaleString('en')} tokens`]
    .filter(Boolean)
    .join(', ');
