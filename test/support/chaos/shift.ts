/** How long those who give a fleet work go on. */
export interface Shift {
  /** The faults have ended, so nothing new is begun. */
  isOver: boolean;
  /** What was begun is given up, and the checker counts it. */
  isOutOfTime: boolean;
}
