import type { SandboxAccess } from '../sandbox/access';

/** What keeps work from landing for now, and may go by itself. */
export type Obstacle = 'red_trunk' | 'busy_trunk' | 'checkout' | 'remote' | 'signer' | 'sandbox';

export const OBSTACLE_GOES: Record<Obstacle, string> = {
  red_trunk: 'trunk is green',
  busy_trunk: 'trunk is still',
  checkout: 'your checkout is ready',
  remote: 'origin can be reached',
  signer: 'the signing key is unlocked',
  sandbox: 'the sandbox allows more',
};

/** A push may have arrived, though its answer did not. */
export interface AttemptedMove {
  commit: string;
  expected: string;
  receipt: string;
}

export interface Retry {
  obstacle: Obstacle;
  /** How often the item has settled in this way. */
  tries: number;
  /** The attempt that met the obstacle. */
  attempt: number;
  /** Where Foundry left the item's branch. Once that moves, the work is in the owner's hands. */
  commit: string;
  move?: AttemptedMove;
  /** What its sandbox allowed. */
  access?: SandboxAccess;
  looks?: number;
  /** Trunk at the last look. */
  tip?: string;
}
