import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '#domain/errors';
import { missingCheckout, noRequiredCheck, type Problem, problemIn } from '#domain/registry/problems';
import { type Project, trunkOf } from '#domain/registry/project';
import { gatesAt } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { assertRepository, localTip, REMOTE, trunkRef } from '#host/git/trunk';

/** For a change that the stamp does not show, as in a checkout whose git folder is elsewhere. */
const READING_STANDS_MS = 30_000;

const readings = new Map<string, { stamp: string; until: number; problem: Promise<Problem | undefined> }>();

function statOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** What is wrong with a project's repository. git is asked again only if trunk's folder of refs or the entry has changed. */
export async function checkoutProblem(project: Project, afresh: boolean): Promise<Problem | undefined> {
  const folder = statOf(project.path);
  if (!folder?.isDirectory()) return missingCheckout(project);
  const refs = statOf(dirname(join(project.path, '.git', trunkRef(trunkOf(project)))));
  const stamp = JSON.stringify([project, folder.ino, refs?.mtimeMs]);
  const known = readings.get(project.name);
  if (!afresh && known?.stamp === stamp && known.until > performance.now()) return known.problem;
  const problem = readCheckout(project);
  readings.set(project.name, { stamp, until: performance.now() + READING_STANDS_MS, problem });
  return problem;
}

async function readCheckout(project: Project): Promise<Problem | undefined> {
  const [git, trunk] = [new Git(project.path), trunkOf(project)];
  let tip: string;
  try {
    tip = await localTip(trunk);
  } catch (error) {
    return assertRepository(git).then(
      () => {
        const problem = problemIn('trunk', messageOf(error), 'mend the repository');
        return problem.fix.includes('--branch')
          ? { ...problem, fix: "create it, or change the project's trunk" }
          : problem;
      },
      (cause: unknown) => problemIn('checkout', messageOf(cause), "mend it, or change the project's path"),
    );
  }
  try {
    const { gates, source } = await gatesAt(git, tip, project);
    if (!gates.some(({ required }) => required)) return noRequiredCheck(project, source);
  } catch (error) {
    const problem = problemIn('checks', messageOf(error), 'correct it');
    return problem.cause.includes('registry entry')
      ? problem
      : { ...problem, cause: `on ${trunk.branch}, ${problem.cause}` };
  }
  if (!trunk.push || (await git.ask(['config', `remote.${REMOTE}.url`]))) return undefined;
  return {
    kind: 'trunk',
    cause: `its work is to be pushed, and ${project.path} has no remote "${REMOTE}"`,
    fix: 'add that remote, or let its work land on the local trunk alone',
  };
}
