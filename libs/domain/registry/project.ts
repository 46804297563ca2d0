import { notFound } from '../errors';
import type { GateDefinition } from '../gates/gate';
import { didYouMean } from '../text';

export const STACKS = [
  'rust',
  'python',
  'typescript',
  'elixir',
  'cpp',
  'swift',
  'kotlin',
  'go',
  'java',
  'ruby',
  'dotnet',
  'other',
] as const;
export const UPDATE_POLICIES = ['patch', 'minor', 'major'] as const;
export const ACTIONS = ['iterate', 'maintain', 'push', 'audit', 'release'] as const;
export const DEFAULT_TIMEOUT_SECS = 3600;

export type Stack = (typeof STACKS)[number];
export type Action = (typeof ACTIONS)[number];

/** A registry entry as it is stored. */
export interface Project {
  name: string;
  path: string;
  stack: string;
  agent: string;
  repo: string;
  branch: string;
  skip?: string | boolean | null;
  actions?: Partial<Record<Action, boolean>>;
  install?: { command?: string; brew?: string } | null;
  installs_skill?: boolean | { command: string };
  notes?: string | null;
  timeout_secs?: number | null;
  audit_exceptions?: string[];
  update_policy?: string;
  /** Only a worker with all of these runs its items. */
  labels?: string[];
  /** These two stand in while trunk defines no checks of its own. */
  checks?: GateDefinition[];
  setup?: string[];
}

export interface Trunk {
  path: string;
  branch: string;
  /** Whether it is fetched from and pushed to the remote. */
  push: boolean;
}

export const skipReason = ({ skip }: Project) => (skip === true ? 'skipped' : skip || undefined);
/** In a registry that was edited by hand, one label may stand without its list. */
export const labelsOf = ({ labels }: Project) =>
  [labels ?? []].flat().map((label) => String(label).trim().toLowerCase());
export const deadlineSecs = (project: Project) => project.timeout_secs || DEFAULT_TIMEOUT_SECS;
export const trunkOf = ({ path, branch, actions }: Project): Trunk => ({
  path,
  branch,
  push: actions?.push === true,
});

/** Two projects with one key are the same repository, and pacing treats them as one. */
export function repositoryKeys(projects: readonly Project[]): (name: string) => string {
  const keys = new Map(projects.map(({ name, repo, path }) => [name, repo || path]));
  return (name) => keys.get(name) || name;
}

export function findProject(projects: readonly Project[], name: string): Project {
  const project = projects.find((candidate) => candidate.name === name);
  if (project) return project;
  const hint = didYouMean(
    name,
    projects.map((candidate) => candidate.name),
  );
  throw notFound(`project "${name}" is not registered${hint}; add it with \`foundry registry add <path>\``);
}
