import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import { newReceipt } from '#domain/receipts/receipt';
import { timestamp } from '#domain/time';
import { RegistryAddRequest, RegistryEditRequest } from '#proto/foundry';
import { TestRepository } from '#test/repository';
import { scratchFolder } from '#test/scratch';
import { type Context, openLocalContext } from '../context';
import { addProject, changeProject, removeProject } from '../registry/projects';
import { type ArgumentsOf, type CallName, callMemory, type ResultOf } from './calls';
import { bindProject, localKeeper } from './client';
import { recall } from './recall';

let context: Context;
let folder: string;

beforeEach(() => {
  folder = scratchFolder();
  context = openLocalContext({ FOUNDRY_HOME: join(folder, 'home') });
});

const at = (name: string) => join(folder, name);
const create = (name: string) => TestRepository.create(at(name), { 'app.txt': name });
const call = <Name extends CallName>(name: Name, args: ArgumentsOf<Name>) =>
  callMemory(context, name, JSON.stringify(args), {}) as Promise<ResultOf<Name>>;
const register = (name: string, place: string) =>
  addProject(context, RegistryAddRequest.fromPartial({ name, path: at(place), stack: 'other' }));
/** The key that `foundry mcp` would tell its client. */
const keyAt = async (place: string) =>
  (await localKeeper(context).place(await bindProject(context.registry.list(), at(place)))).key;
const decide = (project_key: string, summary: string) =>
  call('log_agent_event', {
    event_json: JSON.stringify({ event_type: 'decision', project_key, agent: { name: 'test' }, summary }),
  });
const known = async (name: string) =>
  (await recall(context, name, ''))?.decisions.map(({ statement }) => statement) ?? [];

test('a project that is added again under other names keeps its records, ids, fingerprints and receipts', async () => {
  create('app');
  await register('shop', 'app');
  const [decision_id = ''] = (await decide('shop', 'Use UTC')).decision_ids;
  const proposal = { finding_class: 'gap', category: 'c', statement: 'No tests', severity: 'low' } as const;
  const { finding_id } = await call('propose_finding', { ...proposal, project_key: 'shop' });
  const receipt = newReceipt({ project: 'shop', tree: 't', created_at: timestamp(Date.now()), checks: [] });
  context.receipts.save(receipt, []);
  for (const [from = '', to = ''] of [
    ['shop', 'store'],
    ['store', 'shop'],
    ['shop', 'Book Shop'],
  ]) {
    await removeProject(context, from);
    await register(to, 'app');
  }
  expect([context.memory.keys(), await known('Book Shop')]).toEqual([['book-shop'], ['Use UTC']]);
  expect(await call('get_decision', { decision_id })).toMatchObject({ statement: 'Use UTC' });
  expect(await call('propose_finding', { ...proposal, project_key: 'book-shop' })).toMatchObject({
    finding_id,
    created: false,
  });
  expect(
    await call('confirm_finding', { finding_id, evidence_refs: [`receipt:${receipt.id}`] }),
  ).toMatchObject({ status: 'confirmed' });

  // A server from before the rename writes to the same memory, until another repository has the name.
  await decide('shop', 'Use cents');
  create('other');
  await register('shop', 'other');
  await decide('shop', 'Use floats');
  expect([await known('Book Shop'), await known('shop')]).toEqual([['Use cents', 'Use UTC'], ['Use floats']]);
  const theirs = await call('propose_finding', { ...proposal, project_key: 'shop' });
  await expect(
    call('confirm_finding', { finding_id: theirs.finding_id, evidence_refs: [`receipt:${receipt.id}`] }),
  ).rejects.toThrow('does not exist in the project shop');
});

test("another repository under a removed project's name starts afresh, and the first gets its memory back", async () => {
  for (const name of ['one', 'two']) create(name);
  // As a release left it, with no owner on record.
  await context.registry.update((projects) =>
    projects.push({ name: 'shop', path: at('one'), stack: 'other', agent: '', repo: '', branch: 'main' }),
  );
  await decide('shop', 'Use UTC');
  await removeProject(context, 'shop');
  await register('shop', 'two');
  expect(await known('shop')).toEqual([]);
  await register('old-shop', 'one');
  expect([await known('shop'), await known('old-shop')]).toEqual([[], ['Use UTC']]);
});

test('a folder keeps its memory when it is renamed, and then registered', async () => {
  create('draft');
  await decide(await keyAt('draft'), 'Use UTC');
  renameSync(at('draft'), at('final'));
  expect([await keyAt('final'), context.memory.keys()]).toEqual(['final', ['final']]);
  await register('shop', 'final');
  expect(await known('shop')).toEqual(['Use UTC']);
});

test('a registered checkout keeps its memory when it moves and changes its origin, before and after the edit', async () => {
  create('app').git('remote', 'add', 'origin', at('old.git'));
  await register('shop', 'app');
  await decide('shop', 'Use UTC');
  renameSync(at('app'), at('moved'));
  new TestRepository(at('moved')).git('remote', 'set-url', 'origin', at('new.git'));
  expect(await keyAt('moved')).toBe('shop');
  await changeProject(context, RegistryEditRequest.fromPartial({ name: 'shop', path: at('moved') }));
  expect([await keyAt('moved'), await known('shop')]).toEqual(['shop', ['Use UTC']]);
});

test('a clone takes the memory only if it replaces the checkout, and a fork never', async () => {
  const repository = create('app');
  const origin = repository.addOrigin();
  await decide(await keyAt('app'), 'Use UTC');
  for (const name of ['beside', 'fork']) origin.git('clone', '--quiet', origin.path, at(name));
  new TestRepository(at('fork')).git('remote', 'set-url', 'origin', at('fork.git'));
  expect(await known(await keyAt('beside'))).toEqual([]);
  rmSync(at('app'), { recursive: true });
  expect(await known(await keyAt('fork'))).toEqual([]);
  expect(await known(await keyAt('beside'))).toEqual(['Use UTC']);
});

test('two repositories in folders of one name have a memory each', async () => {
  for (const name of ['work/api', 'home-made/api']) create(name);
  await decide(await keyAt('work/api'), 'Use UTC');
  await decide(await keyAt('home-made/api'), 'Use cents');
  const memories = [await known(await keyAt('work/api')), await known(await keyAt('home-made/api'))];
  expect(memories).toEqual([['Use UTC'], ['Use cents']]);
});

test('a memory that the operator gave to another repository stays there', async () => {
  for (const name of ['old', 'new']) create(name);
  await decide(await keyAt('old'), 'Use UTC');
  await call('rename_project', { from: 'old', name: 'new' });
  expect([await known(await keyAt('old')), await known(await keyAt('new'))]).toEqual([[], ['Use UTC']]);
});

test("the operator can rename a memory, but not a registered project's, nor onto another", async () => {
  create('app');
  await register('shop', 'app');
  for (const key of ['old', 'other']) await decide(key, `Of ${key}`);
  await call('rename_project', { from: 'old', name: 'shop' });
  expect(await known(await keyAt('app'))).toEqual(['Of old']);
  await expect(call('rename_project', { from: 'other', name: 'shop' })).rejects.toThrow('cannot be merged');
  await expect(call('rename_project', { from: 'shop', name: 'new' })).rejects.toThrow('a registered project');
  await expect(call('rename_project', { from: 'othr', name: 'new' })).rejects.toThrow('has no memory');
});
