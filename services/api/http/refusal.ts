import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';

const STYLE =
  ':root{color-scheme:light dark}body{font:16px/1.6 system-ui,sans-serif;max-width:32rem;margin:20vh auto;padding:0 1.5rem}h1{font-size:1.25rem}code{font-weight:600}';
const POLICY = `default-src 'none'; frame-ancestors 'none'; style-src 'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`;

export const isForPerson = ({ headers }: IncomingMessage) => headers.accept?.includes('text/html') === true;

/** A page for a person, and JSON for a program. `message` is Foundry's own, and never quotes the request. */
export function refuse(
  request: IncomingMessage,
  response: ServerResponse,
  status: number,
  message: string,
): false {
  if (status === 401) response.setHeader('www-authenticate', 'Bearer');
  if (isForPerson(request)) {
    const sentence = `${message.charAt(0).toUpperCase()}${message.slice(1)}.`.replace(
      /`(.*?)`/g,
      '<code>$1</code>',
    );
    response
      .writeHead(status, { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': POLICY })
      .end(
        `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Foundry</title><style>${STYLE}</style><main><h1>Foundry</h1><p>${sentence}</p></main></html>`,
      );
  } else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ message }));
  return false;
}
