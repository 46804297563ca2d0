import { plural } from '#domain/text';
import type { Spend } from '#proto/foundry';

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

export function ago(time: string | undefined, now = Date.now()): string {
  const seconds = (now - Date.parse(time ?? '')) / 1000;
  if (Number.isNaN(seconds)) return '';
  const unit = UNITS.find(([, size]) => seconds >= size);
  return unit ? `${Math.floor(seconds / unit[1])}${unit[0]} ago` : 'just now';
}

export function describeCost({ usd, basis }: Spend): string | undefined {
  const qualifier = { list_priced: 'about ', partially_priced: 'at least ' }[basis] ?? '';
  return usd === undefined ? undefined : `${qualifier}$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function describeSpend(spend: Spend): string {
  const { sessions, input_tokens, output_tokens } = spend;
  const used = input_tokens + output_tokens;
  return [
    plural(sessions, 'agent session'),
    used > 0 && `${used.toLocaleString('en')} tokens`,
    describeCost(spend) ?? 'cost unknown',
  ]
    .filter(Boolean)
    .join(', ');
}

/** A wire message for `--json`: what is unset is left out. */
export function withoutUnset<T extends object>(message: T): Partial<T> {
  const isSet = (value: unknown) =>
    value !== undefined && value !== '' && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(message).filter(([, value]) => isSet(value))) as Partial<T>;
}
