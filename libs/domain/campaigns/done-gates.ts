import { precondition } from '../errors';
import type { Gate, GateResult } from '../gates/gate';
import type { CampaignDefinition, DoneGate } from './campaign';
import { doneGatesOf, projectsOf } from './scope';

export const ABSENT_ARTIFACTS = 'Not run, because these artifacts are absent';

/** A done gate as a check. Without a `project` it runs over all of them. */
export interface DoneCheck extends Pick<Gate, 'name' | 'required' | 'cwd'> {
  command: string;
  artifacts: string[];
  project?: string;
}

/** In the order of `doneGatesOf`. Where there is a choice of places, a name says where its gate runs. */
export function doneChecksOf(campaign: CampaignDefinition): DoneCheck[] {
  const projects = projectsOf(campaign);
  return doneGatesOf(campaign).map((gate, index) => {
    const { command, required = true, artifacts = [], project = campaign.project } = gate;
    const name = `done-${index + 1}`;
    const check = { command, required, artifacts, cwd: '.' };
    if (gate.all_projects) return { ...check, name: `${name} over all projects` };
    if (!projects.includes(project))
      throw precondition(
        `the gate ${name} is for "${project}", which is not among the campaign's projects; correct it with \`foundry campaign edit\``,
      );
    return { ...check, project, name: projects.length > 1 ? `${name} in ${project}` : name };
  });
}

export const notRun = ({ name, command, required }: DoneCheck, output: string): GateResult => ({
  name,
  command,
  required,
  passed: false,
  output,
  exit_code: -1,
  duration_ms: 0,
});

/** A gate's entry in `failing_gates`: its command, and its place unless that is the campaign's own project. */
export function failingGateName(
  { command, project, all_projects }: Omit<DoneGate, 'kind'>,
  campaign: { project: string },
): string {
  if (all_projects) return `${command} (over all projects)`;
  return project && project !== campaign.project ? `${command} (in ${project})` : command;
}
