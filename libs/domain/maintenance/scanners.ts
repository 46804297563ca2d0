import { isObject, listAt, numberAt, textAt, tryParseJson, valueAt } from '../json';
import type { ProcessExit } from '../processes/exit';
import type { Project } from '../registry/project';
import { affectedByNpm, affectedByOsv } from './affected';

export interface Advisory {
  id: string;
  aliases: string[];
  package: string;
  /** For npm packages: the vulnerable versions of this one, and of those that bring it in. */
  affects?: { package: string; range: string }[];
}

/** With a `scan_error` nothing is known, which is never the same as clean. */
export interface Scan {
  project: string;
  findings: Advisory[];
  scan_error?: string;
}

interface Report {
  advisories: Advisory[];
  /** How many packages were looked up. */
  covered: number;
}

interface Scanner {
  name: string;
  argv: string[];
  /** Nothing if the output is not that of a finished scan. */
  read(output: unknown): Report | undefined;
  /** What it was chosen for, and so must have covered. */
  lockfile?: string;
}

const advisory = (id: string | undefined, name: string | undefined, aliases: unknown[] = []): Advisory => ({
  id: id ?? 'unknown',
  package: name ?? 'unknown',
  aliases: aliases.filter((alias) => typeof alias === 'string'),
});

const hasList = (output: unknown, ...path: string[]) => Array.isArray(valueAt(output, ...path));

/** Where osv-scanner looks packages up. */
export const ADVISORY_HOSTS = ['api.osv.dev', 'api.deps.dev'];

const osvScanner = (lockfile?: string): Scanner => ({
  name: 'osv-scanner',
  // Without --all-packages, a clean report and an empty one look the same.
  argv: ['osv-scanner', 'scan', 'source', '--format', 'json', '--all-packages', '--recursive', '.'],
  lockfile,
  read(output) {
    if (!hasList(output, 'results')) return undefined;
    const sources = listAt(output, 'results');
    const packagesIn = (some: unknown[]) => some.flatMap((source) => listAt(source, 'packages'));
    const isWanted = (source: unknown) =>
      !lockfile || textAt(source, 'source', 'path')?.split('/').at(-1) === lockfile;
    return {
      covered: packagesIn(sources.filter(isWanted)).length,
      advisories: packagesIn(sources).flatMap((entry) =>
        listAt(entry, 'vulnerabilities').map((each) => ({
          ...advisory(textAt(each, 'id'), textAt(entry, 'package', 'name'), listAt(each, 'aliases')),
          affects: affectedByOsv(each),
        })),
      ),
    };
  },
});

const NPM_AUDIT: Scanner = {
  name: 'npm audit',
  // An .npmrc that says `offline` would get a clean report, with nobody asked.
  argv: ['npm', 'audit', '--json', '--no-offline'],
  read(output) {
    const packages = valueAt(output, 'vulnerabilities');
    if (!isObject(packages)) return undefined;
    // A `via` that is only a name points at another package's advisory.
    const causes = Object.values(packages).flatMap((entry) => listAt(entry, 'via').filter(isObject));
    return {
      covered: numberAt(output, 'metadata', 'dependencies', 'total') ?? 0,
      advisories: causes.map((via) => ({
        ...advisory(textAt(via, 'url')?.split('/').at(-1), textAt(via, 'name'), [String(via.source)]),
        affects: affectedByNpm(packages, via),
      })),
    };
  },
};

const CARGO_AUDIT: Scanner = {
  name: 'cargo audit',
  argv: ['cargo', 'audit', '--json'],
  read(output) {
    if (!hasList(output, 'vulnerabilities', 'list')) return undefined;
    const hadAdvisories = numberAt(output, 'database', 'advisory-count') !== 0;
    return {
      covered: (hadAdvisories && numberAt(output, 'lockfile', 'dependency-count')) || 0,
      advisories: listAt(output, 'vulnerabilities', 'list').map((each) =>
        advisory(
          textAt(each, 'advisory', 'id'),
          textAt(each, 'package', 'name'),
          listAt(each, 'advisory', 'aliases'),
        ),
      ),
    };
  },
};

/** Given no target, it would scan whichever Python it runs under. */
const pipAudit = (...target: string[]): Scanner => ({
  name: 'pip-audit',
  argv: ['pip-audit', '--format', 'json', ...target],
  read(output) {
    if (!hasList(output, 'dependencies')) return undefined;
    // One that it skipped has a `skip_reason` instead.
    const audited = listAt(output, 'dependencies').filter((entry) => hasList(entry, 'vulns'));
    return {
      covered: audited.length,
      advisories: audited.flatMap((entry) =>
        listAt(entry, 'vulns').map((each) =>
          advisory(textAt(each, 'id'), textAt(entry, 'name'), listAt(each, 'aliases')),
        ),
      ),
    };
  },
});

/** For each stack, the files that choose a scanner. The first that a project has counts. */
const SCANNERS: Record<string, Record<string, Scanner>> = {
  typescript: {
    ...readByOsv('pnpm-lock.yaml', 'yarn.lock', 'bun.lock'),
    'package.json': NPM_AUDIT,
  },
  rust: { 'Cargo.toml': CARGO_AUDIT },
  python: {
    // pip-audit would pass these over, and audit the newest versions that the project allows.
    ...readByOsv('uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock'),
    'pylock.toml': pipAudit('--locked', '.'),
    'requirements.txt': pipAudit('--requirement', 'requirements.txt'),
    'pyproject.toml': pipAudit('.'),
  },
  // `mix deps.audit` is a dependency of the project, and a fresh workspace has none.
  elixir: readByOsv('mix.lock'),
};

function readByOsv(...lockfiles: string[]): Record<string, Scanner> {
  return Object.fromEntries(lockfiles.map((lockfile) => [lockfile, osvScanner(lockfile)]));
}

/** `files` are those at the top of the repository. */
export function scannerFor(stack: string, files: readonly string[]): Scanner {
  const choices = Object.entries((Object.hasOwn(SCANNERS, stack) && SCANNERS[stack]) || {});
  return choices.find(([file]) => files.includes(file))?.[1] ?? osvScanner();
}

interface ScannerRun {
  exit: ProcessExit;
  stdout: string;
  /** How it ended, as the rest of a sentence about it. */
  ending: string;
}

export function readScan(
  { name, audit_exceptions = [] }: Pick<Project, 'name' | 'audit_exceptions'>,
  scanner: Scanner,
  { exit, stdout, ending }: ScannerRun,
): Scan {
  const unknown = (why: string) => ({ project: name, findings: [], scan_error: `${scanner.name} ${why}` });
  const report = scanner.read(tryParseJson(stdout.slice(stdout.indexOf('{'))));
  if (!report) return unknown(`gave no report: it ${ending}`);
  const excepted = new Set(audit_exceptions.map((id) => id.toLowerCase()));
  const found = report.advisories.filter(
    ({ id, aliases }) => ![id, ...aliases].some((each) => excepted.has(each.toLowerCase())),
  );
  const findings = distinct(found);
  if (findings.length > 0) return { project: name, findings };
  // Each of them exits with 1 for an advisory.
  const finished = exit.exit_code === 0 || (exit.exit_code === 1 && report.advisories.length > 0);
  if (exit.ending !== 'exited' || !finished) return unknown(`did not finish its scan: it ${ending}`);
  if (report.covered === 0)
    return unknown(`covered no package${scanner.lockfile ? ` of ${scanner.lockfile}` : ''}: it ${ending}`);
  return { project: name, findings };
}

/** npm reports an advisory once for each of its ranges. */
function distinct(advisories: readonly Advisory[]): Advisory[] {
  const merged = new Map<string, Advisory>();
  for (const each of advisories) {
    const key = `${each.id} ${each.package}`;
    merged.set(key, { ...each, affects: each.affects?.concat(merged.get(key)?.affects ?? []) });
  }
  return [...merged.values()];
}

export function describeScan({ findings, scan_error }: Scan): string {
  if (scan_error) return `unknown: ${scan_error}`;
  return findings.map(({ id, package: name }) => `${id} in ${name}`).join(', ') || 'clean';
}
