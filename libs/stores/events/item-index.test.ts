import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { newRootEvent } from '#domain/events/event';
import { scratchFolder } from '#test/scratch';
import { EventLog } from './event-log';
import { ItemIndex } from './item-index';

test('it gives what a scan would, as the log grows, is pruned and is rewritten', async () => {
  const folder = scratchFolder();
  const log = new EventLog(join(folder, 'events'), console, () => {});
  const index = new ItemIndex(join(folder, 'index'), log);
  const append = (month: string, count: number) => {
    const draft = (place: number) => ({
      event_type: 'work_item_held',
      project: 'app',
      payload: { item_id: `wi_${place % 7}` },
    });
    return log.deliver(
      log.outboxFor(
        Array.from({ length: count }, (_none, place) =>
          newRootEvent(draft(place), Date.parse(`${month}-02`)),
        ),
      ),
    );
  };
  const agrees = (count: number) => {
    const ids = (events: Iterable<{ id: string }>) => [...events].map(({ id }) => id).sort();
    expect(ids(index.eventsOf('wi_3'))).toEqual(ids(log.mentioning('"wi_3"')));
    expect(index.eventsOf('wi_3')).toHaveLength(count);
  };
  await append('2030-01', 350);
  await append('2030-02', 350);
  await index.catchUp();
  expect(existsSync(join(folder, 'index/coverage.json'))).toBe(true);
  agrees(100);
  await append('2030-02', 7);
  agrees(101);
  rmSync(log.pathOf('2030-01'));
  agrees(51);
  writeFileSync(log.pathOf('2030-02'), `\n\n${readFileSync(log.pathOf('2030-02'))}`);
  agrees(51);
  await index.catchUp();
  agrees(51);
});
