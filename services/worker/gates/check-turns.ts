import { type CheckTurn, isTurnOf, nextCheckTicket, runsBesideItself } from '#domain/gates/check-turns';
import { failsBesideItself, flakeOf } from '#domain/gates/flakes';
import type { Gate } from '#domain/gates/gate';
import { healthOf } from '#domain/registry/health';
import { followedBy } from '#operations/engine/interruptions';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { ItemRun } from '../engine/item-run';
import { peersOf } from '../engine/peers';

/** Runs a check once its turn has come among its repository's checks. */
export async function takeCheckTurn<T>(run: ItemRun, gate: Gate, alone: boolean, check: () => Promise<T>) {
  const { ledger, settings } = run.context;
  const read = peersOf(run);
  const othersIn = (view: LedgerView) => read(view).peers.flatMap(({ check_turn }) => check_turn ?? []);
  const { item, peers } = ledger.read(read);
  if (settings.limits().max_per_repository === 1 && peers.length === 0 && !item.check_turn)
    return { value: await check(), overlapped: false };

  const turn = await run.updateItem((draft, current): CheckTurn => {
    // The last worker's check may still be running.
    if (current.check_turn?.check === gate.name) return current.check_turn;
    const flake = flakeOf(healthOf(draft.health, current.project).flakes, gate.name, Date.now());
    const excludes = alone ? 'all' : gate.exclusive || failsBesideItself(flake) ? 'itself' : undefined;
    const check_turn = { check: gate.name, ticket: nextCheckTicket(othersIn(draft)), excludes } as const;
    draft.apply({ item: { ...current, check_turn }, events: [] });
    return check_turn;
  });
  const overlaps = () => runsBesideItself(turn, ledger.read(othersIn));
  return followedBy(
    async () => {
      await run.waitFor(() => isTurnOf(turn, ledger.read(othersIn)));
      const atStart = overlaps();
      const value = await check();
      return { value, overlapped: atStart || overlaps() };
    },
    () => run.changeItem({ check_turn: undefined }),
  );
}
