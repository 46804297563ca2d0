import { setImmediate as nextTurn } from 'node:timers/promises';
import { parseRef, type Ref } from '#domain/memory/evidence';
import type { Backing, MemoryRecord } from '#domain/memory/records';
import type { WorkItem } from '#domain/work-items/work-item';
import type { Context } from '../context';

function backingsOf(record: MemoryRecord): (Backing | undefined)[] {
  if (record.kind === 'open_loop') return [record.resolution];
  if (record.kind === 'decision') return [record.outcome];
  return record.kind === 'finding' ? [record.confirmed, record.resolved, record.dismissed] : [];
}

/** The receipts that any memory has cited as evidence, by their own ids or by their items' or commits'. */
export async function citedReceipts({ memory }: Context, items: readonly WorkItem[]): Promise<Set<string>> {
  const cited = new Set<string>();
  for (const key of memory.keys()) {
    await nextTurn();
    for (const { entry } of memory.journalOf(key).entries())
      for (const backing of entry?.records.flatMap(backingsOf) ?? [])
        for (const ref of backing?.evidence_refs ?? []) cited.add(ref);
  }
  const refs = [...cited].flatMap((text) => parseRef(text) ?? []);
  const idsOf = (kind: Ref['kind']) => refs.filter((ref) => ref.kind === kind).map(({ id }) => id);
  const commits = idsOf('commit').map((id) => id.toLowerCase());
  const isCited = ({ id, disposition }: WorkItem) =>
    cited.has(`work_item:${id}`) ||
    [disposition?.landed_commit, disposition?.delivery?.commit].some((commit) =>
      commits.some((start) => commit?.startsWith(start)),
    );
  return new Set([
    ...idsOf('receipt'),
    ...items.filter(isCited).flatMap(({ disposition }) => disposition?.receipt ?? []),
  ]);
}
