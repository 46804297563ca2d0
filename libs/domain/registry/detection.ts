import { shellWord } from '../text';
import { detectNode } from './detection-node';
import { detectPython, REQUIREMENTS } from './detection-python';
import { check, type Detector, type Proposal, type RepositoryFiles } from './detection-types';
import type { Stack } from './project';

const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
export const MANIFESTS = [
  'package.json',
  'pnpm-workspace.yaml',
  'pyproject.toml',
  'Cargo.toml',
  'go.work',
  ...MAKEFILES,
  ...REQUIREMENTS,
];

/** Ignored files that a build commonly needs. */
export const LOCAL_SETTINGS = ['.env', '.env.local', '.env.test', '.env.test.local'];

const detectCargo: Detector = ({ names, manifests }) => {
  if (!names.includes('Cargo.toml')) return undefined;
  const workspace = /^\[workspace[\].]/m.test(manifests['Cargo.toml'] ?? '');
  const checks = [check('test', `cargo test${workspace ? ' --workspace' : ''}`)];
  return { stack: 'rust', checks, setup: names.includes('Cargo.lock') ? ['cargo fetch'] : [] };
};

const detectGo: Detector = ({ names, manifests }) => {
  const uses = (manifests['go.work'] ?? '')
    .replace(/\/\/.*/g, '')
    .matchAll(/^\s*use\s*(?:\(([^)]*)\)|(\S+))/gm);
  // `./...` stops at the border of a module, so a workspace's modules are named one by one.
  const modules = [...uses].flatMap(([, block, single]) => (block ?? single)?.match(/[^\s"]+/g) ?? []);
  if (modules.length === 0 && !names.includes('go.mod')) return undefined;
  const patterns = (modules.length > 0 ? modules : ['.']).map((folder) =>
    shellWord(`${folder.replace(/^(?![./])/, './').replace(/\/$/, '')}/...`),
  );
  return {
    stack: 'go',
    checks: [check('test', `go test ${patterns.join(' ')}`)],
    setup: ['go mod download'],
  };
};

const byFile =
  (file: RegExp, stack: Stack, test?: string, ...setup: string[]): Detector =>
  ({ names }) =>
    names.some((name) => file.test(name))
      ? { stack, checks: test ? [check('test', test)] : [], setup }
      : undefined;

const detectMake: Detector = ({ manifests }) => {
  const makefile = MAKEFILES.map((name) => manifests[name]).find((text) => text !== undefined) ?? '';
  const rules = [...makefile.matchAll(/^([^\s:=#][^:=\n]*):(?!:?=)/gm)].flatMap(([, names = '']) =>
    names.split(/\s+/),
  );
  const commands = (...targets: string[]) => targets.filter((name) => rules.includes(name));
  return {
    stack: 'other',
    checks: commands('lint', 'check', 'test').map((name) => check(name, `make ${name}`)),
    // Never `install`, which by custom writes outside the repository.
    setup: commands('deps').map((name) => `make ${name}`),
  };
};

const DETECTORS: Detector[] = [
  detectCargo,
  detectGo,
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
