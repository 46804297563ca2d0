import { isUtf8 } from 'node:buffer';
import { messageOf } from '#domain/errors';
import { sha256 } from '#domain/ids';
import {
  type CapturedSource,
  excerptOf,
  MOST_SOURCE_BYTES,
  type Source,
} from '#domain/scoped/preparation/sources';
import { oneLine } from '#domain/text';
import { timestamp } from '#domain/time';
import { readPlainFile } from '#stores/scoped/plain-files';
import { type Network, readHttps } from './https-reader';

/** Reads the sources at once. One that fails is listed with its reason, and has no bytes. */
export function readSources(
  root: string,
  sources: readonly Source[],
  network: Network,
  signal?: AbortSignal,
): Promise<{ source: CapturedSource; bytes?: Buffer }[]> {
  return Promise.all(
    sources.map(async ({ kind, location }, index) => {
      const named = { id: `S${index + 1}`, kind, location, captured_at: timestamp(Date.now()) };
      try {
        const { bytes, type, url } =
          kind === 'https'
            ? await readHttps(location, network, signal)
            : { bytes: readPlainFile(root, location, MOST_SOURCE_BYTES), type: 'text/plain', url: undefined };
        const content = await textOf(bytes, type);
        return {
          bytes,
          source: {
            ...named,
            status: 'captured',
            sha256: sha256(bytes),
            bytes: bytes.length,
            final_url: url,
            ...excerptOf(content),
          },
        };
      } catch (error) {
        return { source: { ...named, status: 'unavailable', reason: oneLine(messageOf(error), 300) } };
      }
    }),
  );
}

async function textOf(bytes: Buffer, type: string): Promise<string> {
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error('it is not UTF-8 text');
  const decoded = new TextDecoder().decode(bytes);
  const content = type === 'text/html' ? await readableText(decoded) : decoded;
  if (content.trim() === '') throw new Error('it holds no text');
  return content;
}

async function readableText(html: string): Promise<string> {
  const { convert } = await import('html-to-text');
  const selectors = [
    ...['img', 'noscript', 'template', 'svg', 'nav'].map((selector) => ({ selector, format: 'skip' })),
    { selector: 'a', format: 'inline' },
    // These would otherwise be set in capitals, run together or marked, and no longer be the page's words.
    ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6', 'tr', 'td', 'th', 'dt', 'dd', 'blockquote'].map((selector) => ({
      selector,
      format: 'block',
    })),
  ];
  return convert(html, { wordwrap: false, selectors, limits: { maxDepth: 200 } });
}
