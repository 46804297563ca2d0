import {
  type CiResult,
  type Feedback,
  type News,
  redCi,
  requestedChanges,
  reviewKey,
  standingRequests,
} from '#domain/deliveries/follow-up';
import type { Fate } from '#domain/deliveries/outcome';
import type { PullRequest } from '#domain/deliveries/record';
import { messageOf } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import { type Connection, statusOf, withGitHub } from './connection';

const per_page = 100;
const RED_CONCLUSIONS = ['failure', 'timed_out'];

/** Opens the branch's pull request, or finds the one that an earlier try opened, even if it has closed since. */
export function openPullRequest(wanted: PullRequest, branch: string, env: Environment): Promise<PullRequest> {
  return withGitHub(wanted, env, async ({ octokit, at }) => {
    const find = async () =>
      (
        await octokit.paginate('GET /repos/{owner}/{repo}/pulls', {
          ...at,
          head: `${at.owner}:${branch}`,
          state: 'all',
          per_page,
        })
      ).find(({ head }) => head.ref === branch);
    const create = async () =>
      (
        await octokit.request('POST /repos/{owner}/{repo}/pulls', {
          ...at,
          ...wanted.draft,
          head: branch,
          base: wanted.base,
        })
      ).data;
    // GitHub refuses a second for the same branch, and may have accepted one whose answer was lost.
    const recover = async (error: unknown) => {
      const found = await find();
      if (!found) throw error;
      return found;
    };
    const opened = (await find()) ?? (await create().catch(recover));
    return { ...wanted, draft: undefined, number: opened.number, url: opened.html_url };
  });
}

/** How the pull request ended or, while it is open, the commit at its head. */
export function readPullRequest(pull: PullRequest, env: Environment): Promise<{ fate?: Fate; head: string }> {
  return withGitHub(pull, env, async ({ octokit, at }) => {
    const { data } = await octokit.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', {
      ...at,
      pull_number: pull.number ?? 0,
    });
    const head = data.head.sha;
    if (data.state === 'open') return { head };
    if (data.merged_at && data.base.ref !== pull.base)
      return { fate: { merged: false, elsewhere: data.base.ref }, head };
    const fate: Fate = data.merged_at
      ? { merged: true, commit: data.merge_commit_sha ?? head, head, at: data.merged_at }
      : { merged: false };
    return { fate, head };
  });
}

/** Red CI on the head, and changes that people with write access ask for, apart from what is `answered`. */
export async function readFeedback(
  pull: PullRequest,
  head: string,
  answered: readonly string[],
  env: Environment,
): Promise<News> {
  const news: News = { feedback: [] };
  const readers = [
    async (connection: Connection) => redCi(head, await ciResults(connection, head)),
    (connection: Connection) => reviewFeedback(connection, pull.number ?? 0, answered),
  ];
  // A token may be allowed the one and not the other.
  for (const read of readers) {
    try {
      news.feedback.push(...(await withGitHub(pull, env, read)));
    } catch (error) {
      news.trouble = messageOf(error);
    }
  }
  return news;
}

async function ciResults({ octokit, at }: Connection, ref: string): Promise<CiResult[]> {
  const runs = await octokit.paginate('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', {
    ...at,
    ref,
    per_page,
  });
  const results: CiResult[] = [];
  for (const { id, name, status, conclusion, output, html_url } of runs) {
    const failed = RED_CONCLUSIONS.includes(conclusion ?? '');
    const notes =
      failed && output.annotations_count > 0
        ? await octokit.paginate('GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations', {
            ...at,
            check_run_id: id,
            per_page,
          })
        : [];
    const lines = notes.map(({ path, start_line, message }) => `${path}:${start_line}: ${message}`);
    results.push({
      name,
      outcome: status !== 'completed' ? 'pending' : failed ? 'failed' : 'passed',
      detail: [html_url, output.title, output.summary, ...lines, output.text].filter(Boolean).join('\n'),
    });
  }
  // Newest first, and only the newest of each context counts.
  const statuses = await octokit.paginate('GET /repos/{owner}/{repo}/commits/{ref}/statuses', {
    ...at,
    ref,
    per_page,
  });
  for (const { context, state, description, target_url } of new Map(
    statuses.toReversed().map((each) => [each.context, each]),
  ).values()) {
    const outcome = state === 'pending' ? 'pending' : state === 'success' ? 'passed' : 'failed';
    results.push({ name: context, outcome, detail: [target_url, description].filter(Boolean).join('\n') });
  }
  return results;
}

async function reviewFeedback(
  connection: Connection,
  pull_number: number,
  answered: readonly string[],
): Promise<Feedback[]> {
  const { octokit, at } = connection;
  const reviews = await octokit.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', {
    ...at,
    pull_number,
    per_page,
  });
  const feedback: Feedback[] = [];
  for (const review of standingRequests(
    reviews.flatMap((each) => (each.user ? { ...each, id: Number(each.id), author: each.user.login } : [])),
  )) {
    if (answered.includes(reviewKey(review)) || !(await mayWrite(connection, review.author))) continue;
    const comments = await octokit.paginate(
      'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}/comments',
      {
        ...at,
        pull_number,
        review_id: review.id,
        per_page,
      },
    );
    feedback.push(
      requestedChanges(
        review,
        comments.map(({ path, line, body }) => `${path}${line ? `:${line}` : ''}: ${body}`),
      ),
    );
  }
  return feedback;
}

/** A review's own `author_association` would not do: a member or collaborator may only be able to read. */
async function mayWrite({ octokit, at }: Connection, username: string): Promise<boolean> {
  try {
    const { data } = await octokit.request('GET /repos/{owner}/{repo}/collaborators/{username}/permission', {
      ...at,
      username,
    });
    return ['admin', 'maintain', 'write'].includes(data.permission);
  } catch (error) {
    if (statusOf(error) === 404) return false;
    throw error;
  }
}
