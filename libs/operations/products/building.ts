import { hasCode, messageOf, precondition } from '#domain/errors';
import { PROJECT_FILE } from '#domain/gates/definitions';
import { parseCheckMap, parseCriteria, parseTasks } from '#domain/products/documents';
import type { BuildProgress } from '#domain/products/product';
import { buildTask, DIVIDE_WORK, mendFindings, repair } from '#domain/products/prompts';
import { CHECK_MAP, PLAN, TASKS } from '#domain/products/stages';
import { taskKey } from '#domain/products/standing';
import { oneLine } from '#domain/text';
import type { ProductCheckout } from './checkout';
import type { StageRun } from './stage-run';

const MOST_REPAIRS = 3;

/** The criteria, the tasks, and the checks of each criterion, as the files have them now. */
export function readWork(checkout: ProductCheckout) {
  const criteria = parseCriteria(checkout.read(PLAN));
  const tasks = parseTasks(checkout.read(TASKS));
  return {
    criteria,
    tasks,
    checks: parseCheckMap(checkout.bytesOf(CHECK_MAP), criteria, checkout.gates()),
  };
}

/** Builds each task that is not done, and then mends what the Test stage found. */
export async function build(run: StageRun): Promise<void> {
  const { checkout } = run;
  const basis = checkout.basis();
  let progress: BuildProgress | undefined = checkout.product.build;
  if (progress?.basis !== basis || ![TASKS, CHECK_MAP].every(checkout.has)) {
    const writes = [TASKS, CHECK_MAP, PROJECT_FILE];
    await run.askUntilValid({ name: 'tasks', request: DIVIDE_WORK, writes }, () => readWork(checkout));
    progress = { basis, done: {} };
    await checkout.update({ build: progress });
  }
  for (const task of readWork(checkout).tasks) {
    const key = taskKey(task);
    if (progress.done[key]) continue;
    const done = await buildAndRepair(
      run,
      task.id,
      key,
      buildTask(task),
      oneLine(`${task.id}: ${task.text}`, 72),
    );
    progress = { ...progress, done: { ...progress.done, [key]: done } };
    await checkout.update({ build: progress });
  }
  if (progress.findings) {
    await buildAndRepair(
      run,
      'findings',
      '',
      mendFindings(progress.findings),
      'Mend what the Test stage found',
    );
    await checkout.update({ build: { ...progress, findings: undefined } });
  }
}

async function buildAndRepair(run: StageRun, name: string, subject: string, request: string, title: string) {
  const { checkout } = run;
  await run.ask({ name, subject, request, writes: [] });
  for (let repairs = 0; ; repairs++) {
    const checked = await checkout.check().catch((error: unknown) => {
      // A check that rewrites the files is the builder's to mend too.
      if (hasCode(error, 'FAILED_PRECONDITION')) return messageOf(error);
      throw error;
    });
    if (typeof checked !== 'string' && checked.failures.length === 0) {
      const before = await checkout.head();
      const { receipt, commit } = await checkout.commit(checked, title);
      checkout.observer.line(
        `${commit === before ? 'Nothing changed, and Test will judge it' : 'Done'}: ${title}`,
      );
      return { receipt, commit, repairs };
    }
    const failures = typeof checked === 'string' ? [checked] : checked.failures;
    if (repairs === MOST_REPAIRS)
      throw precondition(
        `${name} does not pass after ${MOST_REPAIRS} repairs: ${oneLine(failures.join(' '), 400)}`,
      );
    await run.ask({
      name: `${name}, repair ${repairs + 1}`,
      subject,
      request: repair(request, failures),
      writes: [],
    });
  }
}
