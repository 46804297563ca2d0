import { join } from 'node:path';
import { GATE_FILES, resolveGateConfig } from '#domain/gates/definitions';
import type { GateConfig } from '#domain/gates/gate';
import type { Project } from '#domain/registry/project';
import { readIfPresent } from '#stores/files/atomic';
import type { Git } from '../git/git';

/** For each repository, its gate files at the commit that was last asked for. A commit's files never change. */
const lastRead = new Map<string, { commit: string; files: Record<string, Buffer> }>();

/** The checks as committed. Files in a working tree are never consulted. */
export async function gatesAt(
  git: Git,
  commit: string,
  project?: Pick<Project, 'checks' | 'setup' | 'setup_inputs' | 'copy'>,
): Promise<GateConfig> {
  const known = lastRead.get(git.folder);
  const files = known?.commit === commit ? known.files : await git.readFiles(commit, GATE_FILES);
  // A commit that has yet to be fetched seems to have no files.
  if (/^[0-9a-f]{40,64}$/.test(commit) && Object.keys(files).length > 0)
    lastRead.set(git.folder, { commit, files });
  return resolveGateConfig(files, project);
}

/** The checks as they stand in a folder, for an owner who is still editing them. */
export function gatesInFolder(folder: string): GateConfig {
  return resolveGateConfig(
    Object.fromEntries(GATE_FILES.map((file) => [file, readIfPresent(join(folder, file))])),
  );
}
