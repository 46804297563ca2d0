import type { GateDefinition } from '../gates/gate';
import type { Stack } from './project';

export interface RepositoryFiles {
  /** The top level of a repository's trunk. */
  names: readonly string[];
  /** The text of those MANIFESTS that exist, and of each package.json further down. */
  manifests: Readonly<Record<string, string>>;
}

export interface Proposal {
  stack: Stack;
  checks: GateDefinition[];
  setup: string[];
  /** All that `setup` depends on. It is unset where setup builds from the source, or may. */
  setup_inputs?: string[];
}

export type Detector = (files: RepositoryFiles) => Proposal | undefined;

export const check = (name: string, command: string): GateDefinition => ({ name, command, required: true });
