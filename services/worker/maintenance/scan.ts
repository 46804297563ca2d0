import { messageOf } from '#domain/errors';
import { readScan, type Scan, scannerFor } from '#domain/maintenance/scanners';
import { allowedEnvironment } from '#domain/processes/environment';
import { describeExit } from '#domain/processes/exit';
import { deadlineSecs, type Project, trunkOf } from '#domain/registry/project';
import { oneLine } from '#domain/text';
import { Git } from '#host/git/git';
import { localTip } from '#host/git/trunk';
import { runIn, Stopped } from '#host/processes/supervision';
import { readTail } from '#stores/files/lines';
import type { BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import { inFreshWorkspace } from '../gates/fresh-workspace';

const LARGEST_REPORT_BYTES = 32 * 1024 * 1024;

/** Runs the stack's own scanner on a fresh workspace of trunk. */
export function scanProject(scope: BlockScope, name: string, project: Project): Promise<Scan> {
  return scope.step(`${name}-result`, async () => {
    try {
      const trunk = trunkOf(project);
      const commit = await localTip(trunk);
      return await inFreshWorkspace(scope, name, { trunk, commit }, async (workspace) => {
        const names = await new Git(project.path).list(['ls-tree', '-z', '--name-only', commit]);
        const scanner = scannerFor(project.stack, names);
        const launch = {
          argv: scanner.argv,
          env: allowedEnvironment(scope.env),
          deadline_ms: deadlineSecs(project) * 1000,
        };
        const { exit, files } = await runIn(workspace, scope, name, launch);
        const trouble =
          `${describeExit(exit, launch)} ${oneLine(scope.redact(readTail(files.stderr, 2000)), 300)}`.trim();
        return readScan(project, scanner, readTail(files.stdout, LARGEST_REPORT_BYTES), trouble);
      });
    } catch (error) {
      if (interruptsRun(error) || error instanceof Stopped) throw error;
      return { project: project.name, findings: [], scan_error: messageOf(error) };
    }
  });
}
