import type { WorkItem } from '#proto/foundry';
import { TestFoundry } from './foundry';
import { type ProjectOptions, TestProject, verdict } from './project';
import { until } from './wait';

/** It does what an objective like "Add pear", "Add pear carelessly" or "Add pear to the list" says, and mends what it is told. */
const execute = `
ASKED=$(grep -m1 '^Add ' "$PROMPT"); NAME=$(echo "$ASKED" | cut -d' ' -f2)
if grep -q '^The conflicts are in' "$PROMPT"; then grep -v '^[<=>]\\{7\\}' list.txt > merged; mv merged list.txt
elif grep -q 'a reviewer found a defect' "$PROMPT"; then echo "$NAME" > "$NAME.txt"
else case "$ASKED" in
  *carelessly) echo typo > "$NAME.txt";;
  *list) echo "$NAME" >> list.txt;;
  *) echo "$NAME" > "$NAME.txt";;
esac; fi
[ ! -e "$NOTES/gated" ] || pause "$NAME"
echo "I added $NAME."`;

const review = `if grep -q '^+typo' "$PROMPT"; then
${verdict({ verdict: 'defect', diagnosis: 'it has a typo' })}
else
${verdict({ verdict: 'complete' })}
fi`;

/** A Foundry that runs this many tasks of one repository at once. */
export async function foundryFor(atOnce: number): Promise<TestFoundry> {
  const foundry = await TestFoundry.start();
  foundry.write('pacing.json', { max_running: atOnce, max_per_repository: atOnce });
  return foundry;
}

/** A project with one check, and a green trunk unless that check says otherwise. */
export function orchard(foundry: TestFoundry, check: string | object, options: ProjectOptions = {}) {
  const checks = [{ name: 'test', ...(typeof check === 'string' ? { command: check } : check) }];
  const files = { 'list.txt': 'fruit\n', ...options.files };
  return TestProject.create(foundry, {
    execute,
    review,
    ...options,
    files,
    config: { checks, ...options.config },
  });
}

export const FRUIT = ['apple', 'pear', 'plum', 'fig', 'lime', 'date', 'kiwi', 'sloe'];

export async function submitAll(project: TestProject, prompts: readonly string[]): Promise<string[]> {
  const ids = [];
  for (const prompt of prompts) ids.push(await project.submit({ prompt }));
  return ids;
}

/** Runs a task for each name, all from the same trunk: no agent ends its turn before all have begun. */
export async function startTogether(
  project: TestProject,
  names: readonly string[],
  how = '',
): Promise<string[]> {
  project.setNote('gated');
  const ids = await submitAll(
    project,
    names.map((name) => `Add ${name}${how}`),
  );
  for (const name of names) await project.pausedAt(name);
  for (const name of names) project.release(name);
  return ids;
}

/** The item once it has settled, and Foundry will not try it again. */
export const ended = (foundry: TestFoundry, id: string): Promise<WorkItem> =>
  until(`${id} has ended`, async () => {
    const item = await foundry.item(id);
    return item.settled_at && !item.retry_at ? item : undefined;
  });

export async function statesOf(foundry: TestFoundry, ids: readonly string[]): Promise<string[]> {
  const items = [];
  for (const id of ids) items.push(await ended(foundry, id));
  return items.map(({ state, reason }) => (state === 'landed' ? state : `${state}: ${reason}`));
}

export const allLanded = (ids: readonly string[]) => ids.map(() => 'landed');

export function launchesOf(project: TestProject): { execute: number; review: number } {
  const count = (role: string) => project.launches.filter((each) => each === role).length;
  return { execute: count('execute'), review: count('review') };
}
