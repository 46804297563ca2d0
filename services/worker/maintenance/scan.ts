import { messageOf } from '#domain/errors';
import { readScan, type Scan, scannerFor } from '#domain/maintenance/scanners';
import { allowedEnvironment } from '#domain/processes/environment';
import { describeExit } from '#domain/processes/exit';
import { deadlineSecs, type Project, trunkOf } from '#domain/registry/project';
import { oneLine } from '#domain/text';
import { localTip } from '#host/git/trunk';
import { runRepeatable, Stopped } from '#host/processes/supervision';
import { namesIn } from '#stores/files/atomic';
import { readTail } from '#stores/files/lines';
import type { BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import { inFreshWorktree } from '../gates/trunk-worktree';

const LARGEST_REPORT_BYTES = 32 * 1024 * 1024;

/** Runs the stack's own scanner on a fresh worktree of trunk. */
export function scanProject(scope: BlockScope, name: string, project: Project): Promise<Scan> {
  return scope.step(`${name}-result`, async () => {
    try {
      const commit = await localTip(trunkOf(project));
      return await inFreshWorktree(scope, name, { path: project.path, commit }, async ({ path }) => {
        const scanner = scannerFor(project.stack, namesIn(path));
        const launch = {
          argv: scanner.argv,
          cwd: path,
          env: allowedEnvironment(scope.env),
          deadline_ms: deadlineSecs(project) * 1000,
        };
        const { exit, files } = await runRepeatable(scope, name, launch);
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
