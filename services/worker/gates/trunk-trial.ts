import { messageOf } from '#domain/errors';
import { failedRequired, type GateResult } from '#domain/gates/gate';
import type { TrunkTrial } from '#domain/gates/repairs';
import { runGates } from '#host/gates/run-gates';
import { Stopped } from '#host/processes/supervision';
import type { BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import { setUp } from '../tasks/run-workspace';
import { onPinnedTrunk } from './fresh-workspace';

/** Tries on untouched trunk those failed checks that `earlier` does not cover, and adds how they did to it. */
export async function tryOnTrunk(
  scope: BlockScope,
  results: readonly GateResult[],
  earlier: readonly TrunkTrial[],
): Promise<TrunkTrial[]> {
  const { run } = scope;
  const { gates: all } = run.latest('gate_resolution_completed');
  const isNew = ({ name }: { name: string }) => !earlier.some((trial) => trial.name === name);
  const failed = failedRequired(results)
    .filter(isNew)
    .map(({ name }) => name);
  // The checks before a failed one run too, since it may need what they build.
  const gates = all
    .slice(0, all.findLastIndex(({ name }) => failed.includes(name)) + 1)
    .filter(({ required }) => required);
  if (gates.length === 0) return [...earlier];

  const untried: TrunkTrial[] = gates.map(({ name }) => ({ name }));
  const trials = await scope.step('trunk-trials', () =>
    onPinnedTrunk(scope, 'trunk', { suffix: '-trunk', setsUp: true }, async (workspace, work) => {
      if ((await setUp(scope, 'trunk-setup', workspace, work.commit)).failure) return untried;
      const { project } = run.root;
      const tried = await runGates(scope, {
        name: 'trunk-check',
        project,
        workspace,
        work,
        gates,
        receipts: run.context.receipts,
      });
      return tried.results.map(({ name, passed }) => ({ name, passed }));
    }).catch((error: unknown) => {
      if (interruptsRun(error) || error instanceof Stopped) throw error;
      // The repair can go ahead without this knowledge.
      run.context.logger.warn(
        { item: run.item.id },
        `could not try its checks on trunk: ${messageOf(error)}`,
      );
      return untried;
    }),
  );
  return [...earlier, ...trials.filter(isNew)];
}
