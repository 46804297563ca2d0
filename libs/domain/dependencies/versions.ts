import semver from 'semver';
import { textAt, tryParseJson } from '../json';
import { oneLine } from '../text';

export const isWithin = (version: string, range: string) =>
  semver.satisfies(version, range, { includePrerelease: true });

/** As npm's caret has it: below 1.0 a minor step is a major, and so is any step of 0.0.x. */
export function nextMajor(version: string): string {
  const [major = 0, minor = 0, patch = 0] = version.split('.').map((part) => Number.parseInt(part, 10));
  if (major > 0) return `${major + 1}.0.0`;
  return minor > 0 ? `0.${minor + 1}.0` : `0.0.${patch + 1}`;
}

export const isMajorStep = (from: string, to: string) => !semver.gt(`${nextMajor(from)}-0`, to);

export interface Releases {
  /** Oldest first, without pre-releases and deprecated versions. */
  versions: string[];
  /** The version that its publisher has tagged `latest`. */
  latest?: string;
}

/** What the registry has of a package, or why that is not known. */
export type Listing = Releases | { error: string };

/**
 * `outdated` will not do. It never gives the newest non-major version, npm's silently leaves out a package that the
 * registry lacks or a dev dependency that is not installed, and pnpm's merges the workspaces.
 */
export const listingCommand = (tool: string, name: string, oldest: string) => [
  tool,
  'view',
  `${name}@>=${oldest}`,
  ...['name', 'version', 'deprecated', 'dist-tags.latest'],
  // An .npmrc that says `offline` would get the answer of an old cache.
  ...['--json', '--no-offline', '--fetch-retries=1', '--fetch-retry-mintimeout=1000'],
];

/** `ending` says how the command ended, as the rest of a sentence about it. */
export function readListing(run: { succeeded: boolean; stdout: string; ending: string }): Listing {
  const output = tryParseJson(run.stdout.slice(run.stdout.search(/^[[{]/m)));
  // One match is an object, and several are a list.
  const entries = [output].flat().filter((entry) => semver.valid(textAt(entry, 'version') ?? ''));
  if (!run.succeeded || entries.length === 0)
    return {
      error: oneLine(textAt(output, 'error', 'summary') ?? `no version was listed: ${run.ending}`, 300),
    };
  return {
    versions: entries
      .flatMap((entry) => (textAt(entry, 'deprecated') ? [] : (textAt(entry, 'version') ?? [])))
      .filter((version) => !semver.prerelease(version))
      .sort(semver.compare),
    latest: semver.valid(textAt(entries[0], 'dist-tags.latest') ?? '') ?? undefined,
  };
}

/** Oldest first. A version above `latest` is on trial, unless the project is on that major already. */
export function newerThan(locked: string, { versions, latest }: Releases): string[] {
  const isOffered = (version: string) =>
    !latest || !semver.gt(version, latest) || (semver.gt(locked, latest) && !isMajorStep(locked, version));
  return versions.filter((version) => semver.gt(version, locked) && isOffered(version));
}
