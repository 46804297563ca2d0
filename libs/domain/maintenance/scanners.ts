import { isObject, listAt, textAt, tryParseJson, valueAt } from '../json';
import type { Project } from '../registry/project';

export interface Advisory {
  id: string;
  aliases: string[];
  package: string;
}

/** With a `scan_error` nothing is known, which is never the same as clean. */
export interface Scan {
  project: string;
  findings: Advisory[];
  scan_error?: string;
}

interface Scanner {
  argv: string[];
  /** Nothing if the report is not one of a finished scan. */
  read(report: unknown): Advisory[] | undefined;
}

const advisory = (id: string | undefined, name: string | undefined, aliases: unknown[] = []): Advisory => ({
  id: id ?? 'unknown',
  package: name ?? 'unknown',
  aliases: aliases.filter((alias) => typeof alias === 'string'),
});

const eachOf = (report: unknown, path: string[], read: (entry: unknown) => Advisory | Advisory[]) =>
  Array.isArray(valueAt(report, ...path)) ? listAt(report, ...path).flatMap(read) : undefined;

const OSV: Scanner = {
  argv: ['osv-scanner', '--format', 'json', '--recursive', '.'],
  read: (report) =>
    eachOf(report, ['results'], (source) =>
      listAt(source, 'packages').flatMap((entry) =>
        listAt(entry, 'vulnerabilities').map((each) =>
          advisory(textAt(each, 'id'), textAt(entry, 'package', 'name'), listAt(each, 'aliases')),
        ),
      ),
    ),
};

const SCANNERS: Record<string, Scanner> = {
  typescript: {
    argv: ['npm', 'audit', '--json'],
    read(report) {
      const packages = valueAt(report, 'vulnerabilities');
      if (!isObject(packages)) return undefined;
      // A `via` that is only a name points at another package's advisory.
      const causes = Object.values(packages).flatMap((entry) => listAt(entry, 'via').filter(isObject));
      return causes.map((via) =>
        advisory(textAt(via, 'url')?.split('/').at(-1), textAt(via, 'name'), [String(via.source)]),
      );
    },
  },
  rust: {
    argv: ['cargo', 'audit', '--json'],
    read: (report) =>
      eachOf(report, ['vulnerabilities', 'list'], (each) =>
        advisory(
          textAt(each, 'advisory', 'id'),
          textAt(each, 'package', 'name'),
          listAt(each, 'advisory', 'aliases'),
        ),
      ),
  },
  python: {
    argv: ['pip-audit', '--format', 'json'],
    read: (report) =>
      eachOf(report, ['dependencies'], (entry) =>
        listAt(entry, 'vulns').map((each) =>
          advisory(textAt(each, 'id'), textAt(entry, 'name'), listAt(each, 'aliases')),
        ),
      ),
  },
  elixir: {
    argv: ['mix', 'deps.audit', '--format', 'json'],
    read: (report) =>
      eachOf(report, ['vulnerabilities'], (each) =>
        advisory(textAt(each, 'advisory', 'id'), textAt(each, 'dependency', 'package'), [
          textAt(each, 'advisory', 'cve'),
        ]),
      ),
  },
};

export function scannerFor(stack: string, files: readonly string[]): Scanner {
  const scanner = Object.hasOwn(SCANNERS, stack) ? SCANNERS[stack] : undefined;
  // npm reads only its own lockfile.
  if (
    !scanner ||
    (stack === 'typescript' && files.some((file) => file === 'pnpm-lock.yaml' || file === 'yarn.lock'))
  )
    return OSV;
  // Given no project, pip-audit would scan whichever Python it runs under.
  const target = files.includes('requirements.txt') ? ['--requirement', 'requirements.txt'] : ['.'];
  return stack === 'python' ? { ...scanner, argv: [...scanner.argv, ...target] } : scanner;
}

export function readScan(
  { name, audit_exceptions = [] }: Project,
  scanner: Scanner,
  output: string,
  trouble: string,
): Scan {
  const found = scanner.read(tryParseJson(output.slice(output.indexOf('{'))));
  if (!found)
    return { project: name, findings: [], scan_error: `${scanner.argv[0]} gave no report: it ${trouble}` };
  const excepted = new Set(audit_exceptions.map((id) => id.toLowerCase()));
  const findings = found.filter(
    ({ id, aliases }) => ![id, ...aliases].some((each) => excepted.has(each.toLowerCase())),
  );
  return {
    project: name,
    findings: [...new Map(findings.map((each) => [`${each.id} ${each.package}`, each])).values()],
  };
}

export function describeScan({ findings, scan_error }: Scan): string {
  if (scan_error) return `unknown: ${scan_error}`;
  return findings.map(({ id, package: name }) => `${id} in ${name}`).join(', ') || 'clean';
}
