import type { Issue } from '#domain/deliveries/issues';
import type { GitHubRepository } from '#domain/deliveries/record';
import { invalid, notFound } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import { statusOf, withGitHub } from './connection';

const issueOf = (found: {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
}): Issue => ({
  number: found.number,
  url: found.html_url,
  title: found.title,
  body: found.body ?? '',
});

export function readIssue(
  repository: GitHubRepository,
  issue_number: number,
  env: Environment,
): Promise<Issue> {
  return withGitHub(repository, env, async ({ octokit, at }) => {
    const { data } = await octokit
      .request('GET /repos/{owner}/{repo}/issues/{issue_number}', { ...at, issue_number })
      .catch((error: unknown) => {
        if (statusOf(error) !== 404 && statusOf(error) !== 410) throw error;
        throw notFound(
          `${repository.repo} has no issue #${issue_number} that the token can see; check the number`,
        );
      });
    if (data.pull_request)
      throw invalid(`#${issue_number} of ${repository.repo} is a pull request; give an issue's number`);
    return issueOf(data);
  });
}

/** Oldest first. */
export function openIssues(repository: GitHubRepository, label: string, env: Environment): Promise<Issue[]> {
  return withGitHub(repository, env, async ({ octokit, at }) => {
    const query = {
      ...at,
      labels: label,
      state: 'open',
      sort: 'created',
      direction: 'asc',
      per_page: 100,
    } as const;
    // GitHub lists pull requests among the issues.
    return (await octokit.paginate('GET /repos/{owner}/{repo}/issues', query))
      .filter((each) => !each.pull_request)
      .map(issueOf);
  });
}
