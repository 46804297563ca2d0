import { awaitsMerge } from '#domain/deliveries/delivery';
import { precondition } from '#domain/errors';
import { numberSetting } from '#domain/processes/environment';
import type { Context } from '#operations/context';
import { watchDeliveries } from '#operations/deliveries/watch';
import type { Duties } from './duties';

export const mergePollMs = ({ env }: Context) =>
  1000 * Math.max(0.1, numberSetting(env.FOUNDRY_MERGE_POLL_SECS, 60));

/** Looks at every pull request and pushed branch that an item waits for. */
export async function watchMerges(context: Context, duties: Duties): Promise<void> {
  const waiting = new Set(
    context.ledger.read((ledger) =>
      ledger
        .unfinished()
        .filter(awaitsMerge)
        .map(({ project }) => project),
    ),
  );
  for (const project of context.registry.list().filter(({ name }) => waiting.has(name))) {
    await duties.apart(`merges of ${project.name}`, async () => {
      const { problems } = await watchDeliveries(context, project);
      if (problems.length > 0) throw precondition(problems.join('; '));
    });
  }
}
