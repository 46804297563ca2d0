export type GitConfig = ReadonlyMap<string, string>;

/** Reads the entries of `git config -z`. The last value of a key wins, and a key with no value is true. */
export function parseGitConfig(entries: readonly string[]): GitConfig {
  return new Map(
    entries.map((entry) => {
      const end = entry.indexOf('\n');
      return end === -1 ? [entry, 'true'] : [entry.slice(0, end), entry.slice(end + 1)];
    }),
  );
}

export const isOn = (value: string | undefined) => value !== undefined && !/^(false|no|off|0|)$/i.test(value);
