import ipaddr from 'ipaddr.js';
import { conform, oneOf, record, text } from '../../documents/schema';
import { invalid } from '../../errors';
import { projectPath } from '../paths';
import { list, refuseRepeats } from './schema';

export const MOST_SOURCE_BYTES = 512 * 1024;
const EXCERPT_CHARACTERS = 6000;
/** A product's research report, which would only be quoting itself. */
const RESEARCH_REPORT = 'docs/product/research.md';

export interface Source {
  kind: 'https' | 'local';
  location: string;
}

export type CapturedSource = Source & { id: string; captured_at: string } & (
    | {
        status: 'captured';
        sha256: string;
        bytes: number;
        excerpt: string;
        truncated: boolean;
        final_url?: string;
      }
    | { status: 'unavailable'; reason: string }
  );

export interface Capture {
  sources: CapturedSource[];
  limits: { source_bytes: number; excerpt_characters: number };
}

/** One source must have been read. */
export function captureOf(sources: CapturedSource[]): Capture {
  if (sources.every(({ status }) => status === 'unavailable'))
    throw invalid(`no source could be read (${unavailableAmong(sources).join('; ')}); choose others`);
  return { sources, limits: { source_bytes: MOST_SOURCE_BYTES, excerpt_characters: EXCERPT_CHARACTERS } };
}

export const unavailableAmong = (sources: readonly CapturedSource[]) =>
  sources.flatMap((source) =>
    source.status === 'unavailable' ? `${source.id} is unavailable: ${source.reason}` : [],
  );

export const SELECTION_SCHEMA = record({
  sources: list(
    record({
      kind: oneOf(['https', 'local']),
      location: {
        ...text('A public https:// URL, README.md, or a .md or .txt file under docs/.'),
        maxLength: 2000,
      },
    }),
    1,
    5,
    'They are named S1 to S5, in this order.',
  ),
});

export function parseSelection(value: unknown): Source[] {
  const sources = conform<{ sources: Source[] }>('the selection', SELECTION_SCHEMA, value).sources.map(
    ({ kind, location }) => ({
      kind,
      location: kind === 'https' ? publicUrl(location.trim()).href : localSource(location.trim()),
    }),
  );
  refuseRepeats(
    'the source',
    sources.map(({ location }) => location),
  );
  return sources;
}

function localSource(location: string): string {
  const path = projectPath('the source', location);
  if (path.toLowerCase() === RESEARCH_REPORT)
    throw invalid(`the source ${path} is the research report itself; choose what it should rest on`);
  if (path === 'README.md' || (/^docs\/.+\.(md|txt)$/.test(path) && !path.includes('/.'))) return path;
  throw invalid(`the source ${path} is not permitted; choose README.md, or a .md or .txt file under docs/`);
}

/** Every hop of a redirect is held to this too. */
export function publicUrl(location: string, base?: URL): URL {
  if (!URL.canParse(location, base?.href))
    throw invalid('a source is no URL; give one that begins with https://');
  const url = new URL(location, base);
  if (url.username !== '' || url.password !== '')
    throw invalid(`the URL on ${url.host} holds credentials; give a public one`);
  if (url.protocol !== 'https:' || url.port !== '')
    throw invalid(`${url.protocol}//${url.host} is not HTTPS on port 443; give a URL that is`);
  url.hash = '';
  return url;
}

/** An IPv6 address that wraps an IPv4 one is never public, whatever it wraps. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.parse(address);
  return (
    parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(ipaddr.parseCIDR('2000::/3')))
  );
}

export function excerptOf(content: string): { excerpt: string; truncated: boolean } {
  const characters = [...content];
  return {
    excerpt: characters.slice(0, EXCERPT_CHARACTERS).join(''),
    truncated: characters.length > EXCERPT_CHARACTERS,
  };
}
