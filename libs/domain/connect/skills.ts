import { FOUNDRY_WORK } from './foundry-work';

export interface Skill {
  name: string;
  /** A client shows only this to its model, until the model asks for the rest. */
  description: string;
  instructions: string;
}

/** Applying a connection adds, rewrites and removes skills until they match this list. */
export const SKILLS: readonly Skill[] = [FOUNDRY_WORK];

/** Each skill's text, by its path in the project. */
export function skillFiles(folder: string, skills: readonly Skill[]): Record<string, string> {
  return Object.fromEntries(
    skills.map(({ name, description, instructions }) => [
      `${folder}/${name}/SKILL.md`,
      `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---\n\n${instructions}`,
    ]),
  );
}
