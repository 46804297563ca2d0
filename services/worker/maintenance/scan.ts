import { ALLOWANCES_FILE, inForce, parseAllowances } from '#domain/dependencies/exceptions';
import { messageOf } from '#domain/errors';
import { ADVISORY_HOSTS, readScan, type Scan, scannerFor } from '#domain/maintenance/scanners';
import { allowedEnvironment } from '#domain/processes/environment';
import { deadlineSecs, type Project, trunkOf } from '#domain/registry/project';
import { mergeAccess } from '#domain/sandbox/access';
import { fileAt } from '#host/dependencies/committed';
import { Git } from '#host/git/git';
import { localTip } from '#host/git/trunk';
import { Stopped } from '#host/processes/supervision';
import { interruptsRun } from '#operations/engine/interruptions';
import type { Step } from '#operations/engine/step';
import { sandboxOf } from '#operations/registry/projects';
import type { ItemRun } from '../engine/item-run';
import { inFreshWorkspace } from '../gates/fresh-workspace';
import { runTool } from './run-tool';

/** Runs the stack's own scanner on a fresh workspace of trunk. */
export function scanProject(run: ItemRun, step: Step, name: string, project: Project): Promise<Scan> {
  return step.once(`${name}-result`, async () => {
    try {
      const trunk = trunkOf(project);
      const deadlineMs = deadlineSecs(project) * 1000;
      const commit = await localTip(trunk);
      const git = new Git(project.path);
      const allowed = inForce(parseAllowances(await fileAt(git, commit, ALLOWANCES_FILE)), Date.now());
      const audit_exceptions = [...(project.audit_exceptions ?? []), ...allowed.map(({ cve }) => cve)];
      const usual = await sandboxOf(run.context, project, commit);
      const sandbox = usual && mergeAccess(usual, { hosts: ADVISORY_HOSTS });
      return await inFreshWorkspace(
        run,
        step,
        { name, trunk, commit, deadlineMs, sandbox },
        async (workspace) => {
          const names = await git.list(['ls-tree', '-z', '--name-only', commit]);
          const scanner = scannerFor(project.stack, names);
          const launch = {
            argv: scanner.argv,
            env: allowedEnvironment(step.env),
            deadline_ms: deadlineMs,
          };
          return readScan(
            { ...project, audit_exceptions },
            scanner,
            await runTool(workspace, step, name, project, launch),
          );
        },
      );
    } catch (error) {
      if (interruptsRun(error) || error instanceof Stopped) throw error;
      return { project: project.name, findings: [], scan_error: messageOf(error) };
    }
  });
}
