// What an owner commits to hold a package back, or to live with an advisory. Both expire.

import semver from 'semver';
import { parseDocument } from '../documents/json-document';
import { listOf, NONBLANK, record, type Schema } from '../documents/schema';
import { invalid } from '../errors';
import { nearest, oneLine } from '../text';
import { parseTimestamp, timestamp } from '../time';
import { isWithin } from './versions';

export const HOLDS_FILE = '.dependency-holds.json';
export const ALLOWANCES_FILE = '.supply-chain-allow.json';

interface Expiring {
  reason: string;
  /** Its last day, in UTC. */
  expires: string;
}

export interface DependencyHold extends Expiring {
  package: string;
  /** A version prefix: `4.2` allows every 4.2.x. */
  max: string;
  ecosystem?: string;
}

export interface Allowance extends Expiring {
  cve: string;
}

const EXPIRING = { reason: NONBLANK, expires: NONBLANK };
const fileOf = (key: string, entry: Schema) =>
  record({ [key]: listOf(entry) }, { version: { type: 'integer' } });
const HOLDS = fileOf(
  'holds',
  record({ package: NONBLANK, max: NONBLANK, ...EXPIRING }, { ecosystem: NONBLANK }),
);
const ALLOWANCES = fileOf('allowed', record({ cve: NONBLANK, ...EXPIRING }));
const ECOSYSTEMS = ['npm', 'pnpm'];

function lastDay(field: string, written: string): string {
  const day = written.trim();
  if (parseTimestamp(`${day}T00:00:00Z`) === undefined)
    throw invalid(`${field}.expires is "${written}", which is no date; write it like 2030-01-31`);
  return day;
}

/** The holds on npm packages, expired or not. */
export function parseHolds(bytes: Uint8Array | undefined): DependencyHold[] {
  if (!bytes) return [];
  return parseDocument<{ holds: DependencyHold[] }>(HOLDS_FILE, bytes, HOLDS).holds.flatMap((hold, index) => {
    const field = `${HOLDS_FILE}: holds[${index}]`;
    const ecosystem = hold.ecosystem?.trim().toLowerCase() ?? 'npm';
    if (!ECOSYSTEMS.includes(ecosystem)) {
      const isSwapped = [...ecosystem].sort().join('') === 'mnp';
      const meant = isSwapped ? 'npm' : nearest(ecosystem, ECOSYSTEMS);
      if (meant) throw invalid(`${field}.ecosystem is "${hold.ecosystem}"; did you mean "${meant}"?`);
      return [];
    }
    const max = /^v?(\d+(?:\.\d+){0,2})(?:\.[x*])*$/i.exec(hold.max.trim())?.[1];
    if (max === undefined || semver.validRange(max) === null)
      throw invalid(`${field}.max is "${hold.max}", which is no version prefix; write it like "4" or "4.2"`);
    return { package: hold.package.trim(), max, reason: hold.reason, expires: lastDay(field, hold.expires) };
  });
}

export function parseAllowances(bytes: Uint8Array | undefined): Allowance[] {
  if (!bytes) return [];
  const { allowed } = parseDocument<{ allowed: Allowance[] }>(ALLOWANCES_FILE, bytes, ALLOWANCES);
  return allowed.map(({ cve, reason, expires }, index) => ({
    cve: cve.trim(),
    reason,
    expires: lastDay(`${ALLOWANCES_FILE}: allowed[${index}]`, expires),
  }));
}

export const inForce = <T extends Expiring>(entries: readonly T[], now: number) =>
  entries.filter(({ expires }) => expires >= timestamp(now).slice(0, 10));

/** A hold may name an alias, or the package behind it, in any letter case. */
export const holdsOn = (holds: readonly DependencyHold[], held: { name: string; package: string }) =>
  holds.filter((hold) =>
    [held.package, held.name].some((name) => name.toLowerCase() === hold.package.toLowerCase()),
  );

export const holdAgainst = (holds: readonly DependencyHold[], version: string) =>
  holds.find(({ max }) => !isWithin(version, `<=${max}`));

export const describeHold = ({ max, expires, reason }: DependencyHold) =>
  `held at ${max} until ${expires}: ${oneLine(reason)}`;
