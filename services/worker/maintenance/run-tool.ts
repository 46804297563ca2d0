import { describeExit } from '#domain/processes/exit';
import type { Project } from '#domain/registry/project';
import { describeRefusal } from '#domain/sandbox/refusals';
import { oneLine } from '#domain/text';
import type { Place, PlacedLaunch } from '#host/processes/place';
import { runIn } from '#host/processes/supervision';
import type { Step } from '#operations/engine/step';
import { readTail } from '#stores/files/lines';

const LARGEST_REPORT_BYTES = 32 * 1024 * 1024;

/** Runs a tool that prints a report. `ending` is the rest of a sentence about the tool. */
export async function runTool(
  place: Place,
  step: Step,
  name: string,
  project: Project,
  launch: PlacedLaunch,
) {
  const { exit, files } = await runIn(place, step, name, launch);
  const lastWords = exit.refused
    ? `after ${describeRefusal(project.name, exit.refused)}`
    : oneLine(step.redact(readTail(files.stderr, 2000)), 300);
  return {
    exit,
    stdout: readTail(files.stdout, LARGEST_REPORT_BYTES),
    ending: `${describeExit(exit, launch)} ${lastWords}`.trim(),
  };
}
