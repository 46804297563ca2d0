import type { GateDefinition } from '../gates/gate';
import { textAt, tryParseJson } from '../json';
import type { Stack } from './project';

/** The top level of a repository's trunk. */
export interface RepositoryFiles {
  names: readonly string[];
  /** The text of those MANIFESTS that exist. */
  manifests: Readonly<Record<string, string>>;
}

export interface Proposal {
  stack: Stack;
  checks: GateDefinition[];
  setup: string[];
}

export const MANIFESTS = ['package.json', 'Makefile', 'pyproject.toml'];

type Detector = (files: RepositoryFiles) => Proposal | undefined;

const check = (name: string, command: string): GateDefinition => ({ name, command, required: true });

const NODE_INSTALLS = [
  ['pnpm-lock.yaml', 'pnpm', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn', 'yarn install --frozen-lockfile'],
  ['package-lock.json', 'npm', 'npm ci'],
] as const;

const detectNode: Detector = ({ names, manifests }) => {
  const text = manifests['package.json'];
  if (text === undefined) return undefined;
  const [, tool = 'npm', install] = NODE_INSTALLS.find(([lockfile]) => names.includes(lockfile)) ?? [];
  const checks = ['lint', 'typecheck', 'build', 'test']
    .filter((name) => {
      const script = textAt(tryParseJson(text), 'scripts', name);
      // `npm init` writes a test script that only ever fails.
      return script !== undefined && !script.includes('no test specified');
    })
    .map((name) => check(name, name === 'test' ? `${tool} test` : `${tool} run ${name}`));
  const unlocked = /"(devD|d)ependencies"/.test(text) ? ['npm install --no-package-lock'] : [];
  return { stack: 'typescript', checks, setup: install ? [install] : unlocked };
};

const detectPython: Detector = ({ names, manifests }) => {
  if (!['pyproject.toml', 'setup.py', 'requirements.txt'].some((name) => names.includes(name)))
    return undefined;
  const [runner, ...setup] = names.includes('uv.lock')
    ? ['uv run', 'uv sync --frozen']
    : names.includes('poetry.lock')
      ? ['poetry run', 'poetry install']
      : ['python3 -m'];
  const tested =
    names.includes('tests') || names.includes('test') || manifests['pyproject.toml']?.includes('pytest');
  return { stack: 'python', checks: tested ? [check('test', `${runner} pytest`)] : [], setup };
};

const byFile =
  (file: RegExp, stack: Stack, test?: string, ...setup: string[]): Detector =>
  ({ names }) =>
    names.some((name) => file.test(name))
      ? { stack, checks: test ? [check('test', test)] : [], setup }
      : undefined;

const detectMake: Detector = ({ manifests }) => {
  const targets = ['lint', 'check', 'test'].filter((name) =>
    new RegExp(`^${name}\\s*:`, 'm').test(manifests.Makefile ?? ''),
  );
  return { stack: 'other', checks: targets.map((name) => check(name, `make ${name}`)), setup: [] };
};

const DETECTORS: Detector[] = [
  byFile(/^Cargo\.toml$/, 'rust', 'cargo test'),
  byFile(/^go\.mod$/, 'go', 'go test ./...'),
  byFile(/^mix\.exs$/, 'elixir', 'mix test', 'mix deps.get'),
  detectPython,
  detectNode,
  byFile(/^Package\.swift$/, 'swift', 'swift test'),
  byFile(/^build\.gradle\.kts$/, 'kotlin', './gradlew test'),
  byFile(/^build\.gradle$/, 'java', './gradlew test'),
  byFile(/^pom\.xml$/, 'java', 'mvn --batch-mode test'),
  byFile(/^Gemfile$/, 'ruby', 'bundle exec rake', 'bundle install'),
  byFile(/\.(sln|csproj|fsproj)$/, 'dotnet', 'dotnet test'),
  byFile(/^CMakeLists\.txt$/, 'cpp'),
  detectMake,
];

/** Proposes a stack, checks and install commands from a repository's files. Nothing is run. */
export function proposeChecks(files: RepositoryFiles): Proposal {
  const found = DETECTORS.flatMap((detect) => detect(files) ?? []);
  const first: Proposal = found[0] ?? { stack: 'other', checks: [], setup: [] };
  const checked = found.find(({ checks }) => checks.length > 0) ?? first;
  return checked.stack === 'other' ? { ...first, checks: checked.checks } : checked;
}

/** `owner/name` from a hosted remote's URL; empty for a remote that is only a path. */
export function repoSlug(remoteUrl: string): string {
  const hosted = /^(?:(?:https?|ssh|git):\/\/[^/]+\/|[^/:]+:(?!\/\/))\/?(.+\/.+?)(?:\.git)?\/?$/;
  return hosted.exec(remoteUrl)?.[1] ?? '';
}
