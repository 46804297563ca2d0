import type { RequestListener, ServerResponse } from 'node:http';
import type { ServiceContext } from '#operations/service';

type Answer = [status: number, text: string];

/** The probes ask for no token, and so tell nothing but whether the service works. */
export function routes({ wakeups }: ServiceContext): RequestListener {
  const probes = new Map<string, () => Answer>([
    ['/healthz', () => [200, 'ok']],
    ['/readyz', () => (wakeups.redisIsUp ? [200, 'ready'] : [503, 'Redis is not answering'])],
  ]);
  return ({ method, url = '' }, response) => {
    const probe = probes.get(url.replace(/\?.*/, ''));
    if (probe === undefined) send(response, [404, 'not found']);
    else if (method === 'GET' || method === 'HEAD') send(response, probe());
    else send(response.setHeader('allow', 'GET, HEAD'), [405, 'use GET']);
  };
}

function send(response: ServerResponse, [status, text]: Answer): void {
  response
    .writeHead(status, { 'content-type': 'text/plain; charset=utf-8', 'cache-control': 'no-store' })
    .end(`${text}\n`);
}
