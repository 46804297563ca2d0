import { hostname } from 'node:os';
import type { CommandModule } from 'yargs';
import { isOneOf } from '#domain/json';
import { didYouMean } from '#domain/text';

export interface GlobalOptions {
  addr: string | undefined;
  json: boolean | undefined;
  offline: boolean | undefined;
}

/** The global options, with the words that named the command. */
export type Invocation = GlobalOptions & { _: (string | number)[] };

export const PARSER_CONFIGURATION = {
  'greedy-arrays': false,
  'populate--': true,
  'parse-positional-numbers': false,
  'dot-notation': false,
};

/** A mistake in the command line itself, which exits 2. */
export class UsageError extends Error {}

/** Lets a handler's argument types be inferred from its builder. */
export const defineCommand = <Options>(command: CommandModule<GlobalOptions, Options>) => command;

/** An option that takes text. Given twice, it is refused: yargs would otherwise hand on a list. */
export const textOption = (describe: string) =>
  ({
    type: 'string',
    requiresArg: true,
    describe,
    coerce: (value: string | string[]): string => {
      if (Array.isArray(value))
        throw new UsageError(`one option was given twice, as "${value.join('" and "')}"`);
      return value;
    },
  }) as const;

export const requiredOption = (describe: string) =>
  ({ ...textOption(describe), demandOption: true }) as const;

export const requiredWord = (describe: string) => ({ type: 'string', demandOption: true, describe }) as const;

export const countOption = (flag: string, describe: string, most: number) =>
  ({
    type: 'string',
    requiresArg: true,
    describe,
    coerce: (text: string): number => {
      const count = /^#?\d+$/.test(text) ? Number(text.replace('#', '')) : Number.NaN;
      if (count <= most) return count;
      throw new UsageError(`${flag} takes one whole number, up to ${most}`);
    },
  }) as const;

/** One of `choices`, in any case. `what` begins the refusal. */
export function chosen<T extends string>(what: string, word: string, choices: readonly T[]): T {
  const name = word.trim().toLowerCase();
  if (isOneOf(choices, name)) return name;
  throw new UsageError(`${what} "${word}"${didYouMean(name, choices)}; use ${choices.join(', ')}`);
}

export const listOption = (describe: string) =>
  ({ type: 'string', array: true, requiresArg: true, describe }) as const;

export const KEY_OPTION = textOption('Submissions with the same key count as one');
export const ORIGIN_OPTION = textOption('A note of who or what asked');
export const originOf = (text: string | undefined) => `host ${hostname()}${text ? `: ${text}` : ''}`;

export const THROTTLE_OPTION = {
  choices: ['full', 'dry_run'],
  default: 'full',
  describe: 'dry_run goes through the steps and changes nothing',
} as const;

export const WAIT_OPTION = {
  type: 'boolean',
  default: true,
  describe: 'Follow it to its end; --no-wait only queues it',
} as const;

/** A positional's text, with whatever follows `--`, where a text that begins with a dash must go. */
export const textOf = (positional: string | undefined, args: { '--'?: unknown; _: unknown }) =>
  [positional, ...((args['--'] as string[] | undefined) ?? [])]
    .filter((word) => word !== undefined)
    .join(' ');
