/** A check that an item is running, or waits to run. Those that exclude each other go in the order of their tickets. */
export interface CheckTurn {
  check: string;
  ticket: number;
  /** What may not run beside it in its repository. */
  excludes?: 'itself' | 'all';
}

const clash = (one: CheckTurn, other: CheckTurn) =>
  [one, other].some(({ excludes }) => excludes === 'all' || (excludes && one.check === other.check));

export const nextCheckTicket = (turns: readonly CheckTurn[]) =>
  1 + Math.max(0, ...turns.map(({ ticket }) => ticket));

export const isTurnOf = (turn: CheckTurn, others: readonly CheckTurn[]) =>
  !others.some((other) => other.ticket < turn.ticket && clash(turn, other));

export const runsBesideItself = (turn: CheckTurn, others: readonly CheckTurn[]) =>
  others.some((other) => other.check === turn.check && isTurnOf(other, [turn, ...others]));
