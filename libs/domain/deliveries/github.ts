import { invalid, precondition } from '../errors';
import type { Environment } from '../processes/environment';
import type { Project } from '../registry/project';
import { shellWord } from '../text';
import { isLoopback } from '../transport';
import type { GitHubRepository } from './record';

const PUBLIC_API = 'https://api.github.com';

/** The token goes with every call, so it is sent in the clear only to this machine. */
export function parseApiAddress(text: string): string {
  const url = URL.parse(text.trim());
  const safe = url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname));
  if (!url || !safe || url.username || url.password)
    throw invalid(
      "GitHub's API address must be https, with no login in it; write it like https://github.example.com/api/v3",
    );
  return url.href.replace(/\/+$/, '');
}

export function gitHubRepositoryOf(project: Project, env: Environment): GitHubRepository {
  if (!/^[\w.-]+\/[\w.-]+$/.test(project.repo ?? '')) {
    throw precondition(
      `${project.name} names no GitHub repository; run \`foundry registry edit ${shellWord(project.name)} --repo <owner>/<name>\``,
    );
  }
  const address = project.github_api || env.FOUNDRY_GITHUB_API_URL || env.GITHUB_API_URL || PUBLIC_API;
  return { api: parseApiAddress(address), repo: project.repo };
}

/** The name by which `gh` knows the server. */
export const hostOf = (api: string) => new URL(api).host.replace(/^api\./, '');
