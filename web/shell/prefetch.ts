import { queries } from '../api/calls';
import { workQuery } from '../queue/work-list';
import { changesQuery, opensUnasked, patchPath, patchQuery } from '../review/changes';
import { viewerQuery } from '../review/review-loader';
import { lineageQuery } from '../work-items/lineage';

const FIRST_FILES = 2;

/** Asks for what the slowest pages will need, so that the API works on it while the page is first drawn. */
export async function prefetch({ pathname, search }: Location): Promise<void> {
  if (pathname === '/queue') return queries.prefetchQuery(workQuery(new URLSearchParams(search)));
  const id = /^\/items\/(\w+)\/review$/.exec(pathname)?.[1];
  if (!id) return;
  void queries.prefetchQuery(viewerQuery);
  // The page reports a failure itself.
  const lineage = await queries.fetchQuery(lineageQuery(id)).catch(() => undefined);
  const item = lineage?.attempts.find((attempt) => attempt.item?.id === lineage.latest)?.item;
  const changes = item && (await queries.fetchQuery(changesQuery(item)).catch(() => undefined));
  const first =
    changes?.files.slice(0, FIRST_FILES).filter((file) => !file.binary && opensUnasked(file)) ?? [];
  if (changes)
    await Promise.all(first.map((file) => queries.prefetchQuery(patchQuery(patchPath(changes, file)))));
}
