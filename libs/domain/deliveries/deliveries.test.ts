import { expect, test } from '@jest/globals';
import { anItem, NOW } from '#test/records';
import { outcomeWithoutAgent, recordArrival } from '../campaigns/advance';
import type { Campaign } from '../campaigns/campaign';
import type { Project } from '../registry/project';
import type { Delivered } from './delivery';
import { answerFeedback } from './follow-up';
import { locate, parseApiAddress, tokenVariablesFor } from './github';
import { conclude, resultAfterMerge } from './outcome';

const delivered = (fields: object = {}) =>
  anItem('wi_1', {
    state: 'preserved',
    settled_at: '2030-01-15T11:00:00Z',
    disposition: { preservation_ref: 'branch', delivery: { branch: 'branch', commit: 'mine' } },
    ...fields,
  }) as Delivered;

test.each([
  ['is its head', 'mine', '10:00', 'landed'],
  ['was pushed before it', 'later', '12:00', 'landed'],
  ['was pushed after it', 'earlier', '10:00', 'preserved'],
])('at a merge, a follow-up that %s (%s, %s) is %s', (_how, head, time, state) => {
  const fate = { merged: true, commit: 'merge', head, at: `2030-01-15T${time}:00Z` } as const;
  const { item } = conclude(delivered({ follows_up: 'wi_0' }), fate, NOW);
  expect([item.state, item.disposition?.preservation_ref]).toEqual([state, 'branch']);
  expect(item.disposition?.delivery === undefined).toBe(state === 'preserved');
});

test('a follow-up has the providers that were chosen for its item, whoever stood in for them', () => {
  const providers_run = { agents: ['opencode'], reviewers: ['opencode'] };
  const item = delivered({ provider: 'claude', reviewer: 'codex', providers_run });
  const feedback = [{ key: 'review:1', summary: 'changes', text: 'Rename it' }];
  expect(answerFeedback(item, [], { feedback }, 3, NOW).at(-1)?.item).toMatchObject({
    follows_up: 'wi_1',
    provider: 'claude',
    reviewer: 'codex',
  });
});

test('a campaign whose pull request is closed asks its owner, and pays for no other cycle', () => {
  const campaign: Campaign = {
    name: 'c',
    project: 'kiln',
    mission: 'm',
    done_evidence: [],
    authorized_by: 'owner',
  };
  const result = resultAfterMerge(conclude(delivered(), { merged: false }, NOW).item);
  expect(
    outcomeWithoutAgent(recordArrival(campaign, { campaign: 'c', ...result }, NOW), undefined),
  ).toMatchObject({
    decision: 'escalate',
    reason: expect.stringContaining('closed without being merged'),
  });
});

test('the token is never sent in the clear beyond this machine', () => {
  expect(parseApiAddress(' https://git.example.test/api/v3/ ')).toBe('https://git.example.test/api/v3');
  expect(parseApiAddress('http://127.0.0.1:9')).toBe('http://127.0.0.1:9');
  for (const address of ['http://git.example.test', 'https://me:pw@git.example.test', 'nonsense'])
    expect(() => parseApiAddress(address)).toThrow('must be https');
});

const PUBLIC = 'https://api.github.com';
const SERVER = 'https://git.example.test/api/v3';

test.each([
  ['git@github.com:acme/app.git', {}, PUBLIC, 'known'],
  ['https://me:pw@GitHub.com/acme/app', {}, PUBLIC, 'known'],
  ['ssh://git@ssh.github.com:443/acme/app', {}, PUBLIC, 'known'],
  ['git@github.com-work:acme/app', {}, PUBLIC, 'known'],
  ['github-work:acme/app', {}, PUBLIC, 'known'],
  ['acme@acme.ghe.com:acme/app', {}, 'https://api.acme.ghe.com', 'known'],
  ['work:acme/app', {}, PUBLIC, 'assumed'],
  ['/srv/git/app.git', {}, PUBLIC, 'assumed'],
  ['ssh://git@git.example.test:2222/acme/app', {}, SERVER, 'unproven'],
  ['https://github.example.test:8443/acme/app', {}, 'https://github.example.test:8443/api/v3', 'unproven'],
  ['git@git.example.test:acme/app', { GH_HOST: 'git.example.test' }, SERVER, 'known'],
  ['git@git.example.test:acme/app', { GITHUB_API_URL: SERVER }, SERVER, 'known'],
  ['git@lab.example.test:acme/app', { GITHUB_API_URL: SERVER }, SERVER, 'assumed'],
])('the origin %s, with %j, has its API at %s (%s)', (origin, env, api, basis) => {
  const project = { name: 'app', repo: 'acme/app' } as Project;
  expect(locate(project, origin, env)).toEqual({ api, repo: 'acme/app', basis });
});

test.each([
  [PUBLIC, {}, ['GH_TOKEN']],
  ['https://api.acme.ghe.com', {}, ['GH_TOKEN']],
  [SERVER, {}, ['GH_ENTERPRISE_TOKEN']],
  ['https://api.github.com.example.test', {}, ['GH_ENTERPRISE_TOKEN']],
  [SERVER, { GH_HOST: 'other.example.test' }, []],
  [SERVER, { GITHUB_API_URL: PUBLIC }, ['GH_ENTERPRISE_TOKEN']],
  [SERVER, { GITHUB_API_URL: SERVER }, ['GH_ENTERPRISE_TOKEN', 'GH_TOKEN']],
])('%s, with %j, may get %j', (api, env, variables) => {
  expect(tokenVariablesFor(api, env).filter((name) => name.startsWith('GH_'))).toEqual(variables);
});
