import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { timestamp } from '#domain/time';
import { listOrder } from '#domain/work-items/order';
import type { WorkItem } from '#domain/work-items/work-item';
import { scratchFolder } from '#test/scratch';
import { openLocalContext } from '../context';
import { listWorkItems } from './queries';

const ITEM = fc.record({
  project: fc.constantFrom('a', 'b'),
  state: fc.constantFrom('landed', 'landed', 'cancelled', 'failed'),
  // Few times, so that ties fall across pages and segments.
  settled_at: fc.integer({ min: 1, max: 40 }).map(timestamp),
});

test('pages that are sifted from segments add up to the whole list, in its order', async () => {
  const batches = fc.array(fc.array(ITEM, { minLength: 60, maxLength: 160 }), { minLength: 3, maxLength: 6 });
  const filters = fc.record({
    project: fc.constantFrom('', 'a'),
    state: fc.constantFrom('', 'cancelled'),
    page_size: fc.integer({ min: 5, max: 90 }),
  });
  await fc.assert(
    fc.asyncProperty(batches, filters, async (given, filter) => {
      const context = openLocalContext({ FOUNDRY_HOME: scratchFolder() });
      const common = {
        objective: '',
        kind: 'task',
        lane: 'interactive',
        origin: '',
        submitted_at: timestamp(0),
        reason: '',
      } as const;
      for (const [number, batch] of given.entries())
        await context.ledger.update((draft) => {
          for (const [place, item] of batch.entries())
            draft.add({ item: { ...common, ...item, id: `wi_${number}_${place}` }, events: [] });
          const moved = draft.get(`wi_${number - 2}_0`);
          if (moved)
            draft.apply({ item: { ...moved, state: 'cancelled', settled_at: timestamp(41) }, events: [] });
        });

      const paged: WorkItem[] = [];
      let page_token = '';
      do {
        const page = listWorkItems(context, { ...filter, source_kind: '', source_ref: '', page_token });
        paged.push(...page.items);
        page_token = page.next_page_token;
      } while (page_token !== '');

      const wanted = ({ project, state }: WorkItem) =>
        [project, ''].includes(filter.project) && [state, ''].includes(filter.state);
      expect(paged.map(({ id }) => id)).toEqual(
        context.ledger.read((ledger) =>
          ledger
            .all()
            .filter(wanted)
            .sort(listOrder)
            .map(({ id }) => id),
        ),
      );
    }),
    { seed: 11, numRuns: 25 },
  );
});
