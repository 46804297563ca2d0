import type { InferredOptionTypes } from 'yargs';
import { messageOf } from '#domain/errors';
import { lanesNamed } from '#domain/pacing/limits';
import type { Environment } from '#domain/processes/environment';
import { MOST_CONCURRENCY, parseLabels, type WorkerOffer } from '#domain/workers/fleet';
import { listOption, textOption, UsageError } from '../command';

export const WORKER_OPTIONS = {
  lanes: listOption("A worker's lanes, with commas between them (default: all)"),
  concurrency: textOption('How many items a worker runs at once (default: as many as pacing starts)'),
  labels: listOption('What a worker offers to projects and tasks that require labels'),
} as const;

export type WorkerFlags = InferredOptionTypes<typeof WORKER_OPTIONS>;

/** The variables serve the worker that `foundry up` starts, and a container's. */
export function workerOffer(flags: WorkerFlags, env: Environment): WorkerOffer {
  const given = flags.concurrency ?? (env.FOUNDRY_WORKER_CONCURRENCY?.trim() || String(MOST_CONCURRENCY));
  const concurrency = Number(given);
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MOST_CONCURRENCY)
    throw new UsageError(
      `a worker's concurrency cannot be "${given}"; give a number from 1 to ${MOST_CONCURRENCY}`,
    );
  const lanes = (flags.lanes ?? [env.FOUNDRY_WORKER_LANES ?? '']).flatMap((text) => text.split(','));
  try {
    return {
      lanes: lanesNamed(lanes.filter((lane) => lane.trim() !== '')),
      labels: parseLabels(flags.labels ?? [env.FOUNDRY_WORKER_LABELS ?? '']),
      concurrency,
    };
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}
