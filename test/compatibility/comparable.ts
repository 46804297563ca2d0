// Makes what two builds recorded of the same work comparable.
import { isObject } from '#domain/json';

/** Numbers that tell of the moment or the machine. Under a month is an offset in that month's log. */
const PASSING_KEY = /duration_ms$|^pid$|^\d{4}-\d\d$/;

/** `later` without the keys that `earlier` lacks, and with the others in its order. */
export function withoutAddedKeys(later: unknown, earlier: unknown): unknown {
  if (Array.isArray(later) && Array.isArray(earlier))
    return later.map((each, index) => withoutAddedKeys(each, earlier[index]));
  if (!isObject(later) || !isObject(earlier)) return later;
  const shared = Object.keys(earlier).filter((key) => key in later);
  return Object.fromEntries(shared.map((key) => [key, withoutAddedKeys(later[key], earlier[key])]));
}

/** Numbers each id, hash and path by its first appearance, so that two mentions of one thing stay alike. */
export function withStableNames(record: unknown, folder: string): unknown {
  const seen = new Map<string, string[]>();
  const nameOf = (kind: string, text: string) => {
    const texts = seen.get(kind) ?? [];
    if (!texts.includes(text)) seen.set(kind, [...texts, text]);
    return `<${kind} ${(seen.get(kind)?.indexOf(text) ?? 0) + 1}>`;
  };
  const path = new RegExp(`${folder.replace(/\W/g, '\\$&')}[\\w./+-]*[\\w+-]`, 'g');
  const renamed = (text: string) =>
    text
      .replace(path, (found) => nameOf('path', found))
      .replace(/\d{4}-\d\d-\d\d(T[\d:.]+Z)?/g, '<time>')
      .replace(/\bapp\d+\b/g, (found) => nameOf('project', found))
      .replace(/\b([a-z]+)_[0-9a-f]{24}\b/g, (found, kind) => nameOf(kind, found))
      .replace(/\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9A-Z]{26}\b/g, (found) =>
        nameOf('id', found),
      )
      .replace(/(?<=-c\d+-)[0-9a-f]{6}\b/g, (found) => nameOf('cycle', found))
      // An abbreviation gets the name of the whole hash.
      .replace(/(?<![0-9a-z])[0-9a-f]{7,}\b/g, (found) => nameOf('hash', found.slice(0, 7)));
  return JSON.parse(JSON.stringify(record), (key, value) => {
    if (PASSING_KEY.test(key) && typeof value === 'number') return '<number>';
    return typeof value === 'string' ? renamed(value) : value;
  });
}
