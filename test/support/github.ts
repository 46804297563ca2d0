import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { components, operations } from '@octokit/openapi-types';
import { sha256 } from '#domain/ids';
import type { TestRepository } from './repository';
import { atEnd } from './scratch';

type Schemas = components['schemas'];
type NewPull = operations['pulls/create']['requestBody']['content']['application/json'];
type Pull = Pick<
  Schemas['pull-request'],
  'number' | 'html_url' | 'state' | 'title' | 'body' | 'merged_at' | 'merge_commit_sha'
> & {
  head: Pick<Schemas['pull-request']['head'], 'ref' | 'sha'>;
  base: Pick<Schemas['pull-request']['base'], 'ref'>;
};
type CheckRun = Pick<
  Schemas['check-run'],
  'id' | 'name' | 'head_sha' | 'status' | 'conclusion' | 'html_url' | 'output'
>;
type Status = Pick<Schemas['status'], 'context' | 'state' | 'description' | 'target_url'>;
type Review = Pick<Schemas['pull-request-review'], 'id' | 'state' | 'body'> & {
  user: Pick<Schemas['simple-user'], 'login'>;
};
type Comment = Pick<Schemas['review-comment'], 'path' | 'line' | 'body'>;
type Issue = Pick<
  Schemas['issue'],
  'number' | 'html_url' | 'state' | 'title' | 'body' | 'labels' | 'pull_request'
>;
type Permission = Pick<Schemas['repository-collaborator-permission'], 'permission'>;

export const GITHUB_TOKEN = 'dummy-github-token';
/** So small that every list has several pages. */
const PAGE_SIZE = 2;

class Refusal {
  constructor(
    readonly status: number,
    readonly message: string,
    readonly headers: Record<string, string> = {},
  ) {}
}

/** The part of GitHub's API that Foundry uses, on loopback, in front of a real bare repository. */
export class GitHubStandIn {
  readonly pulls: Pull[] = [];
  readonly issues: Issue[] = [];
  readonly permissions: Record<string, Permission['permission']> = {};
  /** Each call, as `METHOD path status`. */
  readonly calls: string[] = [];
  api = '';
  /** Awaited after a pull request is made and before its maker hears so. */
  afterCreate = async () => {};
  outage = false;
  limitedUntil = 0;
  private readonly runs: CheckRun[] = [];
  private readonly statuses: { sha: string; status: Status }[] = [];
  private readonly reviews: { pull: number; review: Review; comments: Comment[] }[] = [];

  private constructor(
    readonly repo: string,
    private readonly origin: TestRepository,
  ) {}

  static async start(repo: string, origin: TestRepository): Promise<GitHubStandIn> {
    const github = new GitHubStandIn(repo, origin);
    const server = createServer((request, response) => void github.serve(request, response));
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    atEnd(() => server.close().closeAllConnections());
    github.api = `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/v3`;
    return github;
  }

  pull(number: number): Pull {
    const pull = this.pulls[number - 1];
    if (!pull) throw new Refusal(404, 'Not Found');
    if (pull.state === 'open') pull.head.sha = this.origin.git('rev-parse', pull.head.ref);
    return pull;
  }

  addIssue(fields: Partial<Issue>): void {
    const number = this.issues.length + 41;
    this.issues.push({
      number,
      html_url: `${this.api}/issues/${number}`,
      state: 'open',
      title: 'A bug',
      labels: [],
      ...fields,
    });
  }

  addRun(number: number, name: string, conclusion: CheckRun['conclusion'], summary = ''): CheckRun {
    const output = { title: null, summary, text: null, annotations_count: 0, annotations_url: '' };
    const status = conclusion ? 'completed' : 'in_progress';
    const run: CheckRun = {
      id: this.runs.length,
      name,
      head_sha: this.pull(number).head.sha,
      status,
      conclusion,
      html_url: null,
      output,
    };
    this.runs.push(run);
    return run;
  }

  addStatus(number: number, context: string, state: Status['state']): void {
    this.statuses.unshift({
      sha: this.pull(number).head.sha,
      status: { context, state, description: null, target_url: null },
    });
  }

  addReview(pull: number, login: string, state: string, body: string, comments: Comment[] = []): void {
    this.reviews.push({
      pull,
      review: { id: this.reviews.length + 1, user: { login }, state, body },
      comments,
    });
  }

  /** Returns trunk's new commit. */
  merge(number: number, how: 'merge' | 'squash' | 'rebase', { deleteBranch = true } = {}): string {
    const pull = this.pull(number);
    const { origin } = this;
    const tree = origin.git('merge-tree', '--write-tree', 'main', pull.head.sha);
    const message =
      how === 'rebase' ? origin.git('log', '-1', '--format=%B', pull.head.sha) : `${pull.title} (#${number})`;
    const commit = origin.git(
      'commit-tree',
      tree,
      '-p',
      'main',
      ...(how === 'merge' ? ['-p', pull.head.sha] : []),
      '-m',
      message,
    );
    origin.git('update-ref', 'refs/heads/main', commit);
    Object.assign(pull, {
      state: 'closed',
      merged_at: `${new Date().toISOString().slice(0, 19)}Z`,
      merge_commit_sha: commit,
    });
    if (deleteBranch) origin.git('update-ref', '-d', `refs/heads/${pull.head.ref}`);
    return commit;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '', this.api);
    const path = url.pathname.replace(`/api/v3/repos/${this.repo}`, '');
    const send = (status: number, body: unknown, headers: Record<string, string> = {}) => {
      this.calls.push(`${request.method} ${path} ${status}`);
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(status === 304 ? undefined : JSON.stringify(body));
    };
    try {
      this.admit(request);
      if (request.method === 'POST' && path === '/pulls')
        return send(201, await this.create(JSON.parse(await text(request))));
      const found = this.read(path, url.searchParams);
      const page = Number(url.searchParams.get('page') ?? 1);
      const entries = Array.isArray(found) ? found.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE) : found;
      const total_count = Array.isArray(found) ? found.length : 0;
      const body = path.endsWith('/check-runs') ? { total_count, check_runs: entries } : entries;
      url.searchParams.set('page', String(page + 1));
      const etag = `"${sha256(JSON.stringify([body, total_count]))}"`;
      const headers = { etag, ...(total_count > page * PAGE_SIZE && { link: `<${url}>; rel="next"` }) };
      send(request.headers['if-none-match'] === etag ? 304 : 200, body, headers);
    } catch (error) {
      const { status, message, headers } = error instanceof Refusal ? error : new Refusal(500, String(error));
      send(status, { message }, headers);
    }
  }

  private admit(request: IncomingMessage): void {
    if (this.outage) throw new Refusal(502, 'Bad Gateway');
    if (request.headers.authorization !== `token ${GITHUB_TOKEN}`) throw new Refusal(401, 'Bad credentials');
    if (Date.now() >= this.limitedUntil) return;
    const reset = String(Math.ceil(this.limitedUntil / 1000));
    throw new Refusal(403, 'API rate limit exceeded', {
      'x-ratelimit-remaining': '0',
      'x-ratelimit-reset': reset,
    });
  }

  /** Unlike GitHub it accepts a second pull request for a branch, so that a test can see one being asked for. */
  private async create({
    title = '',
    body = null,
    head,
    base,
  }: Omit<NewPull, 'body'> & Pick<Pull, 'body'>): Promise<Pull> {
    const number = this.pulls.length + 1;
    const links = {
      html_url: `${this.api}/pull/${number}`,
      head: { ref: head, sha: '' },
      base: { ref: base },
    };
    this.pulls.push({
      number,
      title,
      body,
      state: 'open',
      merged_at: null,
      merge_commit_sha: null,
      ...links,
    });
    await this.afterCreate();
    return this.pull(number);
  }

  private read(path: string, query: URLSearchParams): object {
    const [, kind, id = '', part, review] = path.split('/');
    const reviews = this.reviews.filter(({ pull }) => pull === Number(id));
    switch (`${kind}${id && '/*'}${part ? `/${part}` : ''}`) {
      case 'pulls':
        return this.pulls.filter(
          ({ head }) => query.get('head') === `${this.repo.split('/')[0]}:${head.ref}`,
        );
      case 'pulls/*':
        return this.pull(Number(id));
      case 'pulls/*/reviews':
        return review
          ? (reviews.find((each) => each.review.id === Number(review))?.comments ?? [])
          : reviews.map((each) => each.review);
      case 'commits/*/check-runs':
        return this.runs.filter(({ head_sha }) => head_sha === id);
      case 'commits/*/statuses':
        return this.statuses.filter(({ sha }) => sha === id).map(({ status }) => status);
      case 'collaborators/*/permission':
        return { permission: this.permissions[id] ?? 'read' } satisfies Permission;
      case 'issues':
        return this.issues.filter(
          ({ state, labels }) => state === query.get('state') && labels.includes(query.get('labels') ?? ''),
        );
    }
    const issue = kind === 'issues' && this.issues.find(({ number }) => number === Number(id));
    if (issue) return issue;
    throw new Refusal(404, 'Not Found');
  }
}
