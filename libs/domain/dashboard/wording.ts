/** The commands whose job has a button or a page in the dashboard. */
const HAS_A_PAGE =
  /`foundry (queue|task|logs|report|spend|campaign|sentinel|validate|pacing|registry (add|edit|list|show))\b[^`]*`/;

/** What the dashboard's forms call the options that messages name. */
const FIELDS: Record<string, string> = {
  'max-usd': 'a dollar limit',
  'max-tokens': 'a token limit',
  'add-cycles': 'more cycles',
  'add-usd': 'more dollars',
  'add-tokens': 'more tokens',
  'add-stalled-cycles': 'a higher stall limit',
  note: 'note',
};

/** Text in quotes or backticks is somebody's own, or a command to copy. */
const FLAG = /"[^"]*"|`[^`]*`|(?<![\w-])--([a-z][a-z-]*)/g;

/**
 * One of Foundry's own messages, for a person who has buttons and fields. They read "cause; fix": a fix that only names a
 * command with a page of its own is left out, and a flag is named as its field is. Never give it an agent's or a user's text.
 */
export function withoutFlags(message: string): string {
  const [cause = '', ...fixes] = message.split('; ');
  return [cause, ...fixes.filter((fix) => !HAS_A_PAGE.test(fix))]
    .join('; ')
    .replace(FLAG, (whole, flag?: string) =>
      flag === undefined ? whole : (FIELDS[flag] ?? `the ${flag.replaceAll('-', ' ')} setting`),
    );
}
