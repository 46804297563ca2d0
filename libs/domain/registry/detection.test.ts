import { expect, test } from '@jest/globals';
import { proposeChecks, repoSlug } from './detection';

const scripts = (test: string) => JSON.stringify({ scripts: { test } });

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
