import { plainLine, printError } from '../output/terminal';

/** A checkout that is not on this machine, or cannot be read, gives none. Its run then says what is wrong. */
export async function warnOfConfig(root: string): Promise<void> {
  const [{ configWarnings }, { ifPossible }] = await Promise.all([
    import('#stores/flows/config-files'),
    import('#stores/files/if-possible'),
  ]);
  for (const warning of ifPossible(() => configWarnings(root)) ?? [])
    printError(`Warning: ${plainLine(warning)}`);
}
