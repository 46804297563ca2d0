import type { Workspace } from '#operations/scoped/observe';
import type { Verifier } from '#operations/scoped/verify';
import { describeCheck } from '../gates/render';
import { withMemory } from '../memory/open';
import { withProgress } from '../output/progress';
import { untilInterrupted, type WorkOptions } from './open';

/** Gives `work` what it needs to run checks, and shows each as it runs. */
export function withVerifier<T>(
  args: WorkOptions,
  { root }: Workspace,
  work: (verifier: Verifier) => Promise<T>,
): Promise<T> {
  return withMemory(args, root, (memory, context) =>
    withProgress(args, (progress) =>
      work({
        attendant: context,
        project: memory.project.name,
        receipts: memory.receiptSink(context),
        signal: untilInterrupted(),
        onCheck: ({ gate, result }) =>
          result ? progress.line(describeCheck(result)) : progress.begin(gate.name),
      }),
    ),
  );
}
