import { expect, test } from '@jest/globals';
import { CLIENTS, entryFor } from './clients';
import { type Plan, planApply, planRemoval, type Standing } from './plan';
import { serverFor } from './server';

const client = CLIENTS.opencode;
const [A, B, C] = ['s/a/SKILL.md', 's/b/SKILL.md', 's/c/SKILL.md'] as const;
const fresh = (texts: Standing['texts'] = {}): Standing => ({
  ownership: undefined,
  texts,
  missingFolders: ['s/a', 's/b', 's/c'],
});
const outcome = ({ changes, after }: Plan): Standing => ({
  ...fresh(Object.fromEntries(changes.map((change) => [change.path, change.after]))),
  ownership: after,
});
const actions = ({ changes }: Plan) => changes.map(({ action, path }) => `${action} ${path}`);

const older = outcome(planApply(client, fresh(), { v: 1 }, { [A]: 'a', [B]: 'b' }));
const upgrade = (standing: Standing) => planApply(client, standing, { v: 2 }, { [B]: 'b2', [C]: 'c' });

test("a later release's skills replace an older connection's", () => {
  const plan = upgrade(older);
  expect(actions(plan)).toEqual(['update opencode.json', `update ${B}`, `add ${C}`, `remove ${A}`]);
  expect(plan.spareFolders).toEqual(['s/a']);
  expect(Object.keys(plan.after?.skills ?? {})).toEqual([B, C]);
});

test.each([0, 1, 2, 3, 4])('an update cut short after %i changes can be finished or removed', (done) => {
  const plan = upgrade(older);
  const written = outcome({ ...plan, changes: plan.changes.slice(0, done) }).texts;
  const standing = { ...fresh({ ...older.texts, ...written }), ownership: plan.during };
  expect(upgrade(standing).after).toEqual(plan.after);
  expect(planRemoval(client, standing).changes.filter(({ after }) => after !== undefined)).toEqual([]);
});

test('an edited skill is not dropped', () => {
  expect(() => upgrade({ ...older, texts: { ...older.texts, [A]: 'mine' } })).toThrow('has been edited');
});

test('a clone that already has the right entry and skill keeps them, also through a removal', () => {
  const plan = planApply(client, fresh(older.texts), { v: 1 }, { [A]: 'a' });
  expect(actions(plan)).toEqual(['keep opencode.json', `keep ${A}`]);
  expect(actions(planRemoval(client, outcome(plan)))).toEqual(['keep opencode.json']);
});

test("of OpenCode's two files, the entry stays where it is, and otherwise goes in the one that overrides", () => {
  const entryIn = (standing: Standing) => actions(upgrade(standing))[0];
  expect(entryIn(fresh({ 'opencode.json': '{}', 'opencode.jsonc': '{}' }))).toBe('add opencode.jsonc');
  expect(entryIn({ ...older, texts: { ...older.texts, 'opencode.jsonc': '{}' } })).toBe(
    'update opencode.json',
  );
  const twice = { ...older.texts, 'opencode.jsonc': older.texts['opencode.json'] };
  expect(() => upgrade({ ...older, texts: twice })).toThrow('both have mcp.foundry');
});

test('a path that the client would expand, and an address with a password, are refused', () => {
  const choices = { node: '/node', foundry: '/foundry', root: '/{env:A}' };
  expect(() => entryFor(client, serverFor(choices))).toThrow('would replace {env:A}');
  expect(() => serverFor({ ...choices, address: 'https://me:secret@host' })).toThrow('"https://…@host"');
});

test('the owner is told when Claude Code could not read its settings', () => {
  expect(CLIENTS.claude.nextSteps('/shop', '// mine\n{}').join()).toContain('plain JSON');
  expect(CLIENTS.claude.nextSteps('/shop', '\ufeff{}').join()).not.toContain('plain JSON');
});
