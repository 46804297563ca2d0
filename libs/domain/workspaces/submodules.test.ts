import { expect, test } from '@jest/globals';
import { resolveUrl, wantedSubmodules } from './submodules';

test.each([
  ['../lib.git', 'https://example.test/acme/kiln.git', 'https://example.test/acme/lib.git'],
  ['../../other/lib', 'git@example.test:acme/kiln.git', 'git@example.test:other/lib'],
  ['./lib', '/srv/kiln/', '/srv/kiln/lib'],
  ['/srv/lib', '/srv/kiln', '/srv/lib'],
])('%s from %s is %s', (url, base, resolved) => {
  expect(resolveUrl(url, base)).toBe(resolved);
});

test('a submodule that is switched off, is not in the index, or has a name that escapes is left out', () => {
  const names = ['a.b', 'off', 'inactive', '../up', 'gone'];
  const wanted = wantedSubmodules({
    gitlinks: new Map(names.slice(0, -1).map((name) => [name, 'c0ffee'])),
    gitmodules: new Map([
      ...names.map((name) => [`submodule.${name}.path`, name] as const),
      ['submodule.off.update', 'none'],
    ]),
    config: new Map([
      ['submodule.inactive.active', 'false'],
      ['submodule.a.b.url', '/mirror'],
    ]),
    url: '/srv/kiln',
  });
  expect(wanted).toEqual([{ name: 'a.b', path: 'a.b', url: '/mirror', commit: 'c0ffee' }]);
});
