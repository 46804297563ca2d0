import { join } from 'node:path';
import { GATE_FILES, resolveGateConfig } from '#domain/gates/definitions';
import type { GateConfig } from '#domain/gates/gate';
import type { Project } from '#domain/registry/project';
import { readIfPresent } from '#stores/files/atomic';
import type { Git } from '../git/git';

/** The checks as committed. Files in a working tree are never consulted. */
export async function gatesAt(
  git: Git,
  commit: string,
  project?: Pick<Project, 'checks' | 'setup' | 'copy'>,
): Promise<GateConfig> {
  return resolveGateConfig(await git.readFiles(commit, GATE_FILES), project);
}

/** The checks as they stand in a folder, for an owner who is still editing them. */
export function gatesInFolder(folder: string): GateConfig {
  return resolveGateConfig(
    Object.fromEntries(GATE_FILES.map((file) => [file, readIfPresent(join(folder, file))])),
  );
}
