import type { FileLock } from '#stores/files/lock';

/**
 * Keeps a worker that has lost a run from changing the run's files. Whoever takes the run over waits until
 * nobody is inside, and nobody with an older claim gets in afterwards.
 */
export interface Fence {
  /** Processes that are started inside carry this variable, so that a successor can end them. */
  readonly marker: string;
  /** Throws if the run has been taken over. */
  enter(): Promise<FileLock>;
}

export async function within<T>(fence: Fence | undefined, action: () => T | Promise<T>): Promise<T> {
  const lock = await fence?.enter();
  try {
    return await action();
  } finally {
    lock?.release();
  }
}
