import { UsageError } from '../command';

const limitOption = (flag: string, describe: string, pattern: RegExp, example: string, removable: boolean) =>
  ({
    type: 'string',
    requiresArg: true,
    describe: removable ? `${describe} (0: no limit)` : describe,
    coerce: (text: string): number => {
      const value = pattern.test(text) ? Number(text.replace(/[$_]/g, '')) : Number.NaN;
      if (value > 0 || (value === 0 && removable)) return value;
      throw new UsageError(`${flag} takes a number above 0, such as ${example}`);
    },
  }) as const;

/** `who` completes "The dollars that … may spend". */
export const limitOptions = (who: string, removable = false) => ({
  'max-usd': limitOption(
    '--max-usd',
    `The dollars that ${who} may spend`,
    /^\$?\d{0,9}\.?\d+$/,
    '2.50',
    removable,
  ),
  'max-tokens': limitOption(
    '--max-tokens',
    `The tokens that ${who} may use`,
    /^\d[\d_]{0,14}$/,
    '500000',
    removable,
  ),
});

export const limitsOf = (flags: Record<'max-usd' | 'max-tokens', number | undefined>) => ({
  max_usd: flags['max-usd'],
  max_tokens: flags['max-tokens'],
});
