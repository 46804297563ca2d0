import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { replaceFile } from '#stores/files/atomic';
import { TestFoundry } from '#test/foundry';
import { inCheckout } from '#test/processes';
import { TestProject } from '#test/project';
import { atEnd } from '#test/scratch';
import { until } from '#test/wait';

const MINUTE = 60_000;
const sentinel = (name: string, cron: string, tz?: string) => ({
  name,
  schedule: { cron, tz },
  emit: { event_type: name, project: 'system', payload: {} },
  enabled: true,
});

/** Two real schedulers on a clock that the test moves. A sentinel for every second shows that they have seen each move. */
async function twoSchedulers(from: string, sentinels: object[]) {
  const foundry = await TestFoundry.prepare({ privateRedis: true });
  const CLOCK_FILE = join(foundry.folder, 'clock');
  const env = { CLOCK_FILE, NODE_OPTIONS: `--require "${inCheckout('test/support/movable-clock.cjs')}"` };
  const launch = () => [1, 2].map(() => foundry.launch(['serve', 'scheduler'], { env }));
  const stored = () => JSON.parse(foundry.read('sentinels.json'));
  replaceFile(CLOCK_FILE, String(Date.parse(from)));
  foundry.write('sentinels.json', { version: 1, sentinels: [sentinel('tick', '* * * * * *'), ...sentinels] });
  let schedulers = launch();
  const kill = () => Promise.all(schedulers.map(({ child, finished }) => child.kill('SIGKILL') && finished));
  atEnd(kill);
  await until(
    'both run, and the sentinels are armed',
    () =>
      schedulers.every(({ output }) => output.stdout.includes('"started"')) && stored().sentinels[0].armed_at,
  );
  return {
    foundry,
    firings: (event_type: string) =>
      foundry.events({ event_type }).map(({ occurred_at }) => occurred_at.slice(0, 16)),
    async moveTo(time: number, { restart = false } = {}) {
      if (restart) await kill();
      // A millisecond before a whole second, so that the tick keeps the schedulers from sleeping long.
      replaceFile(CLOCK_FILE, String(time + 999));
      if (restart) schedulers = launch();
      await until(
        'the move is seen',
        () => Date.parse(stored().sentinels[0].last_fired) >= time && !stored().firings,
      );
    },
  };
}

test.each([
  [
    'forward',
    '2027-03-13',
    ['03-13T06:30', '03-14T06:30', '03-15T05:30'],
    ['03-13T07:30', '03-14T07:30', '03-15T06:30'],
  ],
  [
    'back',
    '2027-11-06',
    ['11-06T05:30', '11-07T05:30', '11-08T06:30'],
    ['11-06T06:30', '11-07T07:30', '11-08T07:30'],
  ],
])(
  'when clocks go %s, sentinels at 01:30 and 02:30 each fire once a day with two schedulers',
  async (_way, day, early, late) => {
    const zone = 'America/New_York';
    const { moveTo, firings } = await twoSchedulers(`${day}T04:00:00Z`, [
      sentinel('early', '30 1 * * *', zone),
      sentinel('late', '30 2 * * *', zone),
    ]);
    for (const days of [0, 1, 2]) {
      for (let minutes = 300; minutes <= 540; minutes += 30) {
        // Both are also restarted in the very hour of the change.
        await moveTo(Date.parse(day) + (days * 1440 + minutes) * MINUTE, {
          restart: days === 1 && (minutes === 360 || minutes === 420),
        });
      }
    }
    expect([firings('early'), firings('late')]).toEqual(
      [early, late].map((times) => times.map((time) => `2027-${time}`)),
    );
  },
);

test('missed firings become one, one that is enabled again has missed none, and a broken one stops no other', async () => {
  const refused = {
    ...sentinel('refused', '0 * * * *'),
    emit: { event_type: 'validation_requested', project: 'nowhere', payload: {} },
  };
  const { foundry, moveTo, firings } = await twoSchedulers('2027-06-01T00:10:00Z', [
    sentinel('broken', 'never'),
    refused,
    sentinel('hourly', '0 * * * *'),
    { ...sentinel('off', '0 * * * *'), enabled: false },
  ]);
  await moveTo(Date.parse('2027-06-03T00:20:00Z'), { restart: true });
  const file = JSON.parse(foundry.read('sentinels.json'));
  file.sentinels.find(({ name }: { name: string }) => name === 'off').enabled = true;
  replaceFile(join(foundry.home, 'sentinels.json'), JSON.stringify(file));
  await moveTo(Date.parse('2027-06-03T00:30:00Z'));
  expect([firings('hourly'), firings('off'), firings('sentinel_refused')]).toEqual([
    ['2027-06-03T00:20'],
    [],
    ['2027-06-03T00:20'],
  ]);
  await moveTo(Date.parse('2027-06-03T01:00:00Z'));
  expect([firings('hourly').length, firings('off').length]).toEqual([2, 1]);
});

test('a recurring task is added, edited, fired and removed with no restart', async () => {
  const foundry = await TestFoundry.start();
  const project = await TestProject.create(foundry);
  const added = await foundry.json([
    'sentinel',
    'add',
    'docs',
    '--cron',
    '0 9 29 2 *',
    '--tz',
    'Asia/Tokyo',
    '--project',
    project.name,
    '--task',
    'Fix the app',
  ]);
  expect([added.next_fire_at.slice(4), (await foundry.cli(['sentinel', 'list'])).stdout]).toEqual([
    '-02-29T00:00:00.000Z',
    expect.stringMatching(/docs .*-02-29 09:00:00/),
  ]);
  const item = await foundry.settled((await foundry.json(['sentinel', 'run', 'docs'])).work_item_id);
  expect(item).toMatchObject({
    state: 'landed',
    lane: 'maintenance',
    source: { kind: 'sentinel', ref: 'docs' },
  });

  await foundry.cli(['sentinel', 'edit', 'docs', '--cron', '* * * * * *', '--throttle', 'dry_run']);
  await until('it fires on its schedule', () => project.payloads('work_item_settled').length > 1);
  await foundry.cli(['sentinel', 'remove', 'docs']);
  expect([(await foundry.cli(['sentinel', 'show', 'docs'])).code, project.launches]).toEqual([
    1,
    ['execute', 'review'],
  ]);
});
