import { expect, test } from '@jest/globals';
import { proposeChecks, repoSlug } from './detection';

const scripts = (test: string) => JSON.stringify({ scripts: { test } });
const workspaces = (packageManager?: string) =>
  JSON.stringify({ workspaces: ['packages/*'], packageManager });
const members = {
  'packages/a/package.json': scripts('x'),
  'packages/b/package.json': '{}',
  'examples/c/package.json': scripts('x'),
};

test.each<[Record<string, string>, string, string[], string[]]>([
  [
    { 'package.json': scripts('vitest'), 'pnpm-lock.yaml': '' },
    'typescript',
    ['pnpm test'],
    ['pnpm install --frozen-lockfile'],
  ],
  [{ 'package.json': scripts('echo "Error: no test specified" && exit 1') }, 'typescript', [], []],
  [{ 'Cargo.toml': '', 'package.json': scripts('x') }, 'rust', ['cargo test'], []],
  [{ 'pyproject.toml': '', 'uv.lock': '', tests: '' }, 'python', ['uv run pytest'], ['uv sync --frozen']],
  [{ 'CMakeLists.txt': '', Makefile: 'all:\ntest: all\n' }, 'cpp', ['make test'], []],
  [
    { 'package.json': scripts('x'), 'yarn.lock': '' },
    'typescript',
    ['yarn test'],
    ['yarn install --frozen-lockfile'],
  ],
  [
    { 'package.json': scripts('x'), 'yarn.lock': '', '.yarnrc.yml': '' },
    'typescript',
    ['yarn test'],
    ['yarn install --immutable'],
  ],
  [
    {
      ...members,
      'package.json': '{}',
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': "packages:\n  - 'packages/*' # all\n",
    },
    'typescript',
    ['pnpm --recursive run test'],
    ['pnpm install --frozen-lockfile'],
  ],
  [
    { ...members, 'package.json': workspaces(), 'package-lock.json': '' },
    'typescript',
    ['npm run test --workspaces --if-present'],
    ['npm ci'],
  ],
  [
    { ...members, 'package.json': workspaces(), 'yarn.lock': '' },
    'typescript',
    ['(cd packages/a && yarn run test)'],
    ['yarn install --frozen-lockfile'],
  ],
  [
    { ...members, 'package.json': workspaces('yarn@4.5.0'), 'yarn.lock': '' },
    'typescript',
    ['yarn workspaces foreach --all --topological-dev run test'],
    ['yarn install --immutable'],
  ],
  [{ 'Cargo.toml': '[workspace]\n', 'Cargo.lock': '' }, 'rust', ['cargo test --workspace'], ['cargo fetch']],
  [{ 'go.mod': '' }, 'go', ['go test ./...'], ['go mod download']],
  [
    { 'go.work': 'use (\n\t./api // v2\n\t./cli\n)\nuse tools\n' },
    'go',
    ['go test ./api/... ./cli/... ./tools/...'],
    ['go mod download'],
  ],
  [
    { 'pyproject.toml': '[tool.uv.workspace]\n', 'uv.lock': '', tests: '' },
    'python',
    ['uv run pytest'],
    ['uv sync --frozen --all-packages'],
  ],
  [{ 'pyproject.toml': '[tool.poetry]\n', tests: '' }, 'python', ['poetry run pytest'], ['poetry install']],
  [
    {
      'pyproject.toml': '[project]\n[project.optional-dependencies]\ntest = ["pytest"]\n',
      'requirements.txt': '',
    },
    'python',
    ['.venv/bin/python -m pytest'],
    ['python3 -m venv .venv', ".venv/bin/python -m pip install -r requirements.txt -e '.[test]' pytest"],
  ],
  [
    { GNUmakefile: 'check := 1\nlint test: deps\ndeps:\ninstall:\n' },
    'other',
    ['make lint', 'make test'],
    ['make deps'],
  ],
  [{ 'README.md': '' }, 'other', [], []],
])('%j is proposed as %s with %j', (manifests, stack, commands, setup) => {
  const proposal = proposeChecks({ names: Object.keys(manifests), manifests });
  expect([proposal.stack, proposal.checks.map(({ command }) => command), proposal.setup]).toEqual([
    stack,
    commands,
    setup,
  ]);
});

test.each([
  ['git@example.test:acme/kiln.git', 'acme/kiln'],
  ['https://user:secret@example.test/group/sub/kiln', 'group/sub/kiln'],
  ['ssh://git@example.test:22/acme/kiln.git', 'acme/kiln'],
  ['/srv/git/kiln.git', ''],
  ['file:///srv/git/kiln.git', ''],
])('the slug of %s is %j', (url, slug) => {
  expect(repoSlug(url)).toBe(slug);
});
