import { messageOf } from '#domain/errors';
import { memoryKeyOf } from '#domain/memory/keys';
import { type Recollection, recollect } from '#domain/memory/prompt-section';
import { waitAtMost } from '#stores/awake-clock';
import type { Context } from '../context';

const PATIENCE_MS = 15_000;

/** What a project's memory has to say on a subject. Work goes on without a memory that cannot be read in time. */
export async function recall(
  { memory, logger }: Context,
  project: string,
  subject: string,
): Promise<Recollection | undefined> {
  let recollection: Recollection | undefined;
  let trouble: string | undefined = `it gave no answer in ${PATIENCE_MS / 1000} s`;
  const reading = memory
    .read(memoryKeyOf(project), (view) => recollect(view, subject))
    .then(
      (found) => {
        [recollection, trouble] = [found, undefined];
      },
      (error: unknown) => {
        trouble = messageOf(error);
      },
    );
  await waitAtMost(PATIENCE_MS, reading);
  if (trouble !== undefined) logger.warn({ project }, `the prompt goes without project memory: ${trouble}`);
  return recollection;
}
