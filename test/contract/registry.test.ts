import { beforeEach, describe, expect, test } from '@jest/globals';
import type { RegistryEditRequest } from '#proto/foundry';
import { ContractServer } from '#test/contract';

const server = new ContractServer();
const KILN = {
  name: 'kiln',
  path: '/srv/kiln',
  stack: 'rust',
  agent: 'codex',
  repo: 'acme/kiln',
  branch: 'trunk',
};
const STORED = {
  ...KILN,
  skip: true,
  actions: { maintain: true, theirs: 1 },
  install: { brew: 'kiln' },
  installs_skill: true,
  notes: 'n',
  timeout_secs: 90,
  audit_exceptions: ['CVE-1'],
  update_policy: 'patch',
  owner: 'team',
};

beforeEach(() =>
  server.foundry.write('registry.json', {
    version: 2,
    projects: [STORED, { ...KILN, name: 'anvil', skip: '', install: null, notes: null, timeout_secs: null }],
    theirs: [1],
  }),
);

const edit = async (request: Partial<RegistryEditRequest>) =>
  (await server.client.registryEdit({ name: 'kiln', ...request })).project;
const names = async () => (await server.client.registryList({})).projects.map(({ name }) => name);

test('List and Show give every field of a stored project, with unset ones empty', async () => {
  const { projects } = await server.client.registryList({});
  expect(projects).toMatchObject([
    {
      ...KILN,
      skip: 'skipped',
      maintain: true,
      push: false,
      install_brew: 'kiln',
      installs_skill_default: true,
      notes: 'n',
      timeout_secs: 90,
      audit_exceptions: ['CVE-1'],
      update_policy: 'patch',
    },
    { name: 'anvil', skip: '', install_brew: '', notes: '', timeout_secs: 0, update_policy: '' },
  ]);
  expect((await server.client.registryShow({ name: 'kiln' })).project).toEqual(projects[0]);
});

test('List pages, and goes on answering while the file is spoilt', async () => {
  const first = await server.client.registryList({ page_size: 1 });
  const second = await server.client.registryList({ page_size: 1, page_token: first.next_page_token });
  expect([first.projects[0]?.name, second.projects[0]?.name, second.next_page_token]).toEqual([
    'anvil',
    'kiln',
    '',
  ]);
  server.foundry.write('registry.json', '{"projects": [');
  expect(await names()).toEqual(['kiln', 'anvil']);
});

test('Add, Edit and Remove are saved, and keep the keys that Foundry does not know', async () => {
  await server.client.registryAdd({ ...KILN, name: 'forge', release: true, installs_skill: 'make skill' });
  await edit({ push: true });
  await server.client.registryRemove({ name: 'anvil' });
  expect(server.stored('registry.json')).toEqual({
    version: 2,
    theirs: [1],
    projects: [
      { ...STORED, actions: { ...STORED.actions, push: true } },
      expect.objectContaining({ name: 'forge', installs_skill: { command: 'make skill' } }),
    ],
  });
  await server.restart();
  expect(await names()).toEqual(['kiln', 'forge']);
});

describe('Edit', () => {
  test('with nothing set changes nothing', async () => {
    await edit({});
    expect(server.stored('registry.json').projects[0]).toEqual(STORED);
  });

  test('applies what is set', async () => {
    const changes = {
      path: '/new',
      stack: 'go',
      agent: 'claude',
      repo: 'a/b',
      branch: 'main',
      skip: 'later',
      audit: true,
      install_command: 'make',
      notes: 'm',
      timeout_secs: 5,
      update_policy: 'major',
    };
    expect(await edit({ ...changes, installs_skill: 'false' })).toMatchObject({
      ...changes,
      install_brew: '',
      maintain: true,
      installs_skill_explicitly_disabled: true,
    });
  });

  test('clears what is flagged, and a clear wins over a value', async () => {
    const clears = {
      clear_skip: true,
      maintain: true,
      clear_maintain: true,
      clear_install: true,
      clear_notes: true,
      clear_timeout: true,
    };
    expect(await edit(clears)).toMatchObject({
      skip: '',
      maintain: false,
      install_brew: '',
      notes: '',
      timeout_secs: 0,
      update_policy: 'patch',
    });
  });
});

const add = (request: object) => () => server.client.registryAdd({ ...KILN, name: 'new', ...request });
const MUTATIONS = {
  Add: add({}),
  Edit: () => edit({ notes: 'x' }),
  Remove: () => server.client.registryRemove({ name: 'kiln' }),
};

test.each([
  ['Add of a taken name', 'ALREADY_EXISTS', add({ name: 'kiln' })],
  ['Add with an unknown stack', 'INVALID_ARGUMENT', add({ stack: 'cobol' })],
  ['Add with an unknown update policy', 'INVALID_ARGUMENT', add({ update_policy: 'often' })],
  ['Add with both installs', 'INVALID_ARGUMENT', add({ install_command: 'a', install_brew: 'b' })],
  ['Add with an overlong name', 'INVALID_ARGUMENT', add({ name: 'x'.repeat(201) })],
  ['Show of a prefix', 'NOT_FOUND', () => server.client.registryShow({ name: 'kil' })],
  ['Show in another case', 'NOT_FOUND', () => server.client.registryShow({ name: 'Kiln' })],
  ['Remove of an unknown name', 'NOT_FOUND', () => server.client.registryRemove({ name: 'kil' })],
  ['Edit of an unknown name', 'NOT_FOUND', () => edit({ name: 'kil' })],
  ['Edit with an unknown stack', 'INVALID_ARGUMENT', () => edit({ notes: 'x', stack: 'cobol' })],
  ['Edit with both installs', 'INVALID_ARGUMENT', () => edit({ install_command: 'a', install_brew: 'b' })],
  [
    'Edit that sets and clears the install',
    'INVALID_ARGUMENT',
    () => edit({ install_command: 'a', clear_install: true }),
  ],
])('%s is %s, and changes nothing', (_what, code, call) => server.expectRefusal(code, call));

describe.each(Object.entries(MUTATIONS))('%s', (_name, mutate) => {
  test.each(['makeUnsavable', 'makeUnreadable'] as const)(
    'after %s is INTERNAL with the stable message, and changes neither file nor answers',
    async (fault) => {
      const before = await server.client.registryList({});
      server[fault]('registry.json');
      await server.expectRefusal('INTERNAL', mutate);
      await expect(mutate()).rejects.toMatchObject({ details: 'failed to persist registry state' });
      expect(await server.client.registryList({})).toEqual(before);
    },
  );

  test.each(['{"projects": [', '{"version": 3, "projects": []}'])('never overwrites %s', (text) => {
    server.foundry.write('registry.json', text);
    return server.expectRefusal('FAILED_PRECONDITION', mutate);
  });
});
