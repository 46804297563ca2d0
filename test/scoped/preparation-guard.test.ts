import { join } from 'node:path';
import { afterEach, beforeAll, expect, jest, test } from '@jest/globals';
import sharp from 'sharp';
import { sha256 } from '#domain/ids';
import { INTERNET } from '#host/scoped/preparation/https-reader';
import { observe, type Workspace } from '#operations/scoped/observe';
import { captureSources, recordDesign } from '#operations/scoped/preparation';
import { lockHolder } from '#stores/files/lock';
import { TestFoundry } from '#test/foundry';
import { blank } from '#test/png';
import { CONTRACT, CRITERIA, PLAN, TestWorkspace } from '#test/scoped';

const README = { kind: 'local', location: 'README.md' };
const filled = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, name]));

let project: TestWorkspace;
let workspace: Workspace;

beforeAll(async () => {
  project = await TestWorkspace.create(await TestFoundry.prepare(), { contract: { preparation: {} } });
  workspace = { root: project.path, env: project.foundry.env };
  await project.start();
});
afterEach(() => void jest.restoreAllMocks());

const caller = async () =>
  ({ via: 'cli', snapshot: (await observe(workspace)).context.snapshot_revision }) as const;
const isGuarded = () => lockHolder(join(project.path, '.foundry/state/guard.lock')) !== undefined;

/** The look-up finds no address, so no connection is opened. */
async function captureWhile(meanwhile: () => void, signal?: AbortSignal) {
  jest.spyOn(INTERNET, 'resolve').mockImplementation(async () => {
    meanwhile();
    return [];
  });
  const sources = [README, { kind: 'https', location: 'https://docs.test/' }];
  return captureSources(workspace, await caller(), { sources }, signal);
}

test('sources are read without the guard, and an edit or a cancellation meanwhile accepts nothing', async () => {
  const contract = project.read(CONTRACT);
  const guarded: boolean[] = [];
  const edit = () => {
    guarded.push(isGuarded());
    project.write({ 'app.txt': 'edited during the capture' });
  };
  await expect(captureWhile(edit)).rejects.toThrow('snapshot is stale');
  const cancel = new AbortController();
  await expect(captureWhile(() => cancel.abort(), cancel.signal)).rejects.toThrow('cancelled');
  expect([guarded, project.read(CONTRACT)]).toEqual([[false], contract]);
});

test('images are decoded without the guard, and an edit meanwhile accepts nothing', async () => {
  const findings = [{ claim: 'Phones first', source: 'S1', quote: 'most of them from a phone' }];
  await project.submit('capture-sources', { sources: [README] });
  await project.submit('record-research', { summary: 'Phones', findings, limitations: [] });
  await project.submit('save-plan', { ...PLAN, ui_builder_role: 'backend' });
  await project.approve();
  const screenshots = await Promise.all(
    [390, 1280].map(async (width) => {
      const [path, bytes] = [`shots/${width}.png`, await blank(width, 800).png().toBuffer()];
      project.write({ [path]: bytes });
      return { screen: 'BOOK', state: 'ready', width, height: 800, path, sha256: sha256(bytes) };
    }),
  );
  const design = {
    kind: 'interface',
    summary: 'One form',
    assumptions: [],
    criteria: CRITERIA.map(({ id }) => ({
      id,
      ...filled('approach primary_states failure_states responsive accessibility'),
    })),
    ux: filled(
      'user_journey information_architecture wireframes visual_rules component_states validation_plan',
    ),
    preview: {
      url: 'http://localhost:5173/',
      ...filled('instructions design_system'),
      components: [{ name: 'Form', source: 'app.txt', screen: 'BOOK', states: ['ready'] }],
      screens: [{ id: 'BOOK', route: '/', criteria: ['APP-01'], states: ['ready'] }],
      screenshots,
    },
  };
  const contract = project.read(CONTRACT);
  const guarded: boolean[] = [];
  const decoder: ReturnType<typeof sharp> = sharp.prototype;
  const { raw } = decoder;
  jest.spyOn(decoder, 'raw').mockImplementation(function (this: typeof decoder) {
    guarded.push(isGuarded());
    project.write({ 'app.txt': 'edited during the decoding' });
    return raw.call(this);
  });
  const outcome = await recordDesign(workspace, await caller(), design).catch(String);
  expect(guarded).toEqual([false, false]);
  expect([outcome, project.read(CONTRACT)]).toEqual([expect.stringContaining('snapshot is stale'), contract]);
  const { context } = await recordDesign(workspace, await caller(), design);
  expect(context).toMatchObject({ scope_approval: 'stale', preparation: { design: { status: 'current' } } });
});
