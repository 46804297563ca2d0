// Each sample was stored by a released build. It must never be recorded again: a change that fails here needs a migration.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { inSample, inSampleFolder, SAMPLES, type Testimony } from './sample';

describe.each(readdirSync(SAMPLES))('%s', (name) => {
  let foundry: TestFoundry;
  let testimony: Testimony;

  beforeAll(async () => {
    foundry = await inSampleFolder(join(SAMPLES, name));
    testimony = JSON.parse(readFileSync(inSample('testimony.json'), 'utf8'));
    await foundry.up();
  }, 720_000);
  afterAll(() => foundry.cli(['down', '--now']));

  test('every answer about it is what its own build gave, and perhaps more', async () => {
    expect(testimony.answers.length).toBeGreaterThan(15);
    for (const { args, answer } of testimony.answers)
      expect({ args, answer: await foundry.json(args) }).toMatchObject({ args, answer });
    expect(await foundry.json(['fsck'])).toMatchObject({ ok: true });
  });

  test('its queued work, its campaign and its memory go on', async () => {
    const { held, preserved, landed, loop } = testimony.ids;
    for (const { name } of (await foundry.extensions.listNotifications({})).notifications)
      await foundry.extensions.removeNotification({ name });
    expect((await foundry.cli(['queue', 'diff', landed])).stdout).toContain('+fixed');
    expect((await foundry.cli(['logs', landed])).stdout).toContain('complete');

    await foundry.json(['queue', 'release', held]);
    const { item } = await foundry.client.resumeWorkItem({ id: preserved, operator_origin: 'test' });
    for (const id of [held, item?.id ?? ''])
      expect(await foundry.settled(id)).toMatchObject({ state: 'landed' });
    await foundry.json([
      'campaign',
      'decide',
      'steps',
      '--decision',
      'Go on',
      '--add-cycles',
      '1',
      '--advance',
    ]);
    expect(await foundry.json(['campaign', 'follow', 'steps'])).toMatchObject({
      status: 'completed',
      cycles_landed: 2,
    });
    const again = ['emit', 'something_happened', '--project', 'app1', '--idempotency-key', 'once'];
    expect(foundry.events({ event_type: 'something_happened' })).toMatchObject([
      { id: (await foundry.json(again)).event_id },
    ]);
    expect((await foundry.cli(['memory', 'loop', 'resolve', loop, '--operator'])).stderr).toBe('');
    await foundry.json(['connect', 'claude', '--project', 'app1', '--remove']);
    expect(existsSync(inSample('app1/.mcp.json'))).toBe(false);
  });

  test('its scoped work, its flow and its product go on', async () => {
    const work = (verb: string) => foundry.json(['work', verb, '--project', inSample('work1')]);
    expect(await work('verify')).toMatchObject({ success: true });
    const mcp = await TestMcp.connect(foundry, inSample('hosted1'));
    expect(await mcp.call('foundry_orchestrate')).toMatchObject({ stage: expect.stringMatching(/^quench:/) });
    // Products came after the first release.
    if (existsSync(inSample('home/products')))
      expect(await foundry.json(['run', 'words'])).toMatchObject({
        stage: 'design',
        status: 'awaiting_approval',
      });
  });

  test('its backup is restored', async () => {
    const other = await TestFoundry.prepare();
    expect(await other.cli(['restore', inSample('backup.tar.gz')])).toMatchObject({ code: 0 });
    expect(await other.json(['queue', 'show', testimony.ids.landed, '--offline'])).toMatchObject({
      state: 'landed',
    });
  });
});
