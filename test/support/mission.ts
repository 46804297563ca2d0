import type { TestFoundry } from './foundry';
import { type ProjectOptions, TestProject, verdict } from './project';
import { until } from './wait';

export const step = (id: string, { name }: TestProject, ...after: string[]) => ({
  id,
  project: name,
  objective: `Add ${id}`,
  after,
});

/** Its coder writes `<id>.txt` for "Add <id>", after `first`. Its nth formation gives the note `answer-<n>`, or else says done. */
export const missionProject = (foundry: TestFoundry, first = '', options: ProjectOptions = {}) =>
  TestProject.create(foundry, {
    files: { 'app.txt': 'fixed\n' },
    execute: `ID=$(grep -m1 '^Add ' "$PROMPT" | cut -d' ' -f2); cp "$PROMPT" "$NOTES/prompt-of-$ID"\n${first}\necho "$ID" > "$ID.txt"; echo "I added $ID."`,
    plan: `cat "$NOTES/answer-$TURN" 2>/dev/null || ${verdict({ decision: 'done', reason: 'all is there' })}`,
    ...options,
  });

/** Stores a campaign over these projects, whose formations answer with these plans in turn. */
export async function addMission(
  foundry: TestFoundry,
  projects: readonly [TestProject, ...TestProject[]],
  plans: readonly object[][],
  definition: object = {},
): Promise<string> {
  const [main] = projects;
  for (const [place, objectives] of plans.entries())
    main.setNote(
      `answer-${place + 1}`,
      JSON.stringify({ decision: 'advance', reason: 'in steps', objectives }),
    );
  const name = `move-${main.name}`;
  const whole = {
    name,
    projects: projects.map((project) => project.name),
    mission: 'Move to the new client',
    authorized_by: 'owner',
    done_evidence: [{ kind: 'review', statement: 'All is there' }],
    budget: { max_parallel: 4 },
    ...definition,
  };
  await foundry.client.addCampaign({ definition_json: JSON.stringify(whole) });
  return name;
}

export const campaignIn = (foundry: TestFoundry, name: string, status: string) =>
  until(`${name} is ${status}`, async () => {
    const { campaign } = await foundry.client.getCampaign({ name });
    return campaign?.status === status && campaign ? campaign : undefined;
  });

export const formationsOf = ({ launches }: TestProject) =>
  launches.filter((role) => role === 'formation').length;
