import { lastObjectWith } from '../agents/answer';
import { precondition } from '../errors';
import { textAt, tryParseJson } from '../json';
import type { Project } from '../registry/project';
import { shellWord } from '../text';
import { describeScan, type Scan } from './scanners';

const POLICIES: Record<string, string> = {
  patch: 'Change only the lockfile, within the constraints that are declared now.',
  minor: 'Constraints may be widened to newer minor and patch versions, but never to a new major.',
  major: 'New major versions are allowed too; adapt the code to them.',
};

/** It is part of the objective, so the reviewer holds the work to it too. */
const policyOf = ({ update_policy = 'minor' }: Pick<Project, 'update_policy'>) =>
  `The update policy is "${update_policy}". ${POLICIES[update_policy] ?? POLICIES.patch} Below 1.0, a new minor version counts as a major.`;

export const updateObjective = (project: Project) =>
  `Update dependencies\n\nBring the dependencies up to date. If none can be updated, change nothing.\n\n${policyOf(project)}`;

export const remediationObjective = (project: Pick<Project, 'update_policy'>, scan: Scan) =>
  `Fix vulnerable dependencies\n\nThe scanner reports: ${describeScan(scan)}. Update or replace what is affected, and do not silence the scanner.\n\n${policyOf(project)}`;

export const RELEASE_OBJECTIVE =
  "Release a patch version\n\nA security fix has just landed. Raise the patch number of this project's version wherever it is declared, and note the fix in the changelog if there is one. Do not tag or publish; that is done for you.";

export const ITERATION_PROMPT = [
  `Read this repository, beginning with its CHARTER.md, or its README.md if there is none. Judged against that statement of purpose, what is the one most valuable improvement that a coding agent could make in one unattended turn?`,
  `Change nothing. Finish in one turn, with nothing in the background. End with one JSON object: its "decision" is "improve", with the "objective" written for an agent who sees nothing else, or it is "none" if nothing is worth the cost. Either way give a "reason".`,
];

export function parseProposal(answer: string): { objective?: string; reason: string } {
  const value = lastObjectWith('decision', answer);
  const decision = textAt(value, 'decision')?.trim().toLowerCase();
  const objective = textAt(value, 'objective')?.trim();
  const reason = textAt(value, 'reason') ?? 'no reason given';
  if (decision === 'none') return { reason };
  if (decision === 'improve' && objective) return { objective, reason };
  throw precondition('no proposal could be read from the answer; `foundry logs` shows it');
}

export const VERSION_FILES = ['package.json', 'Cargo.toml', 'pyproject.toml', 'mix.exs', 'VERSION'];

export function declaredVersions(files: Readonly<Record<string, string>>): (string | undefined)[] {
  return VERSION_FILES.map((name) => {
    const text = files[name] ?? '';
    const declared =
      name === 'package.json'
        ? textAt(tryParseJson(text), 'version')
        : name === 'VERSION'
          ? text
          : /^\s*@?version\s*[=:]?\s*["'](.+?)["']/m.exec(text)?.[1];
    return /^v?(\d+\.\d+\.\d+)$/.exec(declared?.trim() ?? '')?.[1];
  });
}

/** The install, then the skill: what runs after maintenance has landed something. */
export function installCommands({ name, install, installs_skill: skill }: Project): string[] {
  const formula = install?.brew && shellWord(install.brew);
  const program = shellWord(install?.brew?.split('/').at(-1) ?? name);
  return [
    install?.command ?? (formula && `brew upgrade -- ${formula} || brew install -- ${formula}`),
    skill === true ? `${program} init --global --force` : skill ? skill.command : undefined,
  ].filter((command): command is string => Boolean(command));
}
