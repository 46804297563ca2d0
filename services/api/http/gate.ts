import type { IncomingMessage, ServerResponse } from 'node:http';
import { hostname } from 'node:os';
import {
  bearerOf,
  cookieName,
  hasSession,
  isKnownHost,
  isOwnOrigin,
  SESSION_MS,
  SIGN_IN_MS,
  sessionValue,
} from '#domain/dashboard/access';
import { randomHex, sha256 } from '#domain/ids';
import type { Environment } from '#domain/processes/environment';
import { isSameSecret } from '#domain/secrets';
import { servesTls } from '#domain/tls';
import { httpAddress, publicUrl } from '#domain/transport';
import type { CurrentToken } from '#stores/current-token';
import { isForPerson, refuse } from './refusal';

export const SIGN_IN_PATH = '/sign-in';

/** Decides who gets past the probes: a holder of the token, or a browser that one has signed in. */
export class Gate {
  /** When each unused code ends, by its hash. */
  private readonly codes = new Map<string, number>();
  private readonly hosts: string[];
  private readonly publicUrl: URL | undefined;

  constructor(
    private readonly env: Environment,
    private readonly token: CurrentToken,
  ) {
    // A link that the old token asked for must not begin a session under the new one.
    token.onChange(() => this.codes.clear());
    this.publicUrl = publicUrl(env);
    const listed = (env.FOUNDRY_HTTP_HOSTS ?? '').split(',');
    this.hosts = [hostname(), httpAddress(env).host, this.publicUrl?.hostname ?? '', ...listed].map((name) =>
      name.trim().toLowerCase(),
    );
  }

  newCode(): { code: string; expiresAt: number } {
    for (const [hash, expiresAt] of this.codes) if (expiresAt < Date.now()) this.codes.delete(hash);
    const [code, expiresAt] = [randomHex(48), Date.now() + SIGN_IN_MS];
    this.codes.set(sha256(code), expiresAt);
    return { code, expiresAt };
  }

  /** True if the request may go on. Otherwise it has been answered. */
  admits(request: IncomingMessage, response: ServerResponse, path: string, query: string): boolean {
    const { method = '', headers } = request;
    const { host = '', origin, authorization, cookie = '' } = headers;
    const token = this.token.read();
    if (token === undefined)
      return refuse(request, response, 503, 'Foundry is starting; try again in a moment');
    if (!isKnownHost(host, this.hosts))
      return refuse(
        request,
        response,
        403,
        "that Host is not one of Foundry's names; set FOUNDRY_HTTP_URL, or list it in FOUNDRY_HTTP_HOSTS",
      );
    const byToken = isSameSecret(bearerOf(authorization) ?? '', token);
    const byCookie = !byToken && hasSession(cookie, token, Date.now());
    if (path === SIGN_IN_PATH && method === 'GET')
      return this.signIn(request, response, query, token, byCookie);
    if (!byToken && !byCookie)
      return refuse(
        request,
        response,
        401,
        isForPerson(request)
          ? 'you are not signed in. Run `foundry open`, and open its link in this browser. Then reload this page to go on from here'
          : 'you are not signed in; run `foundry open`, or send the token as a Bearer',
      );
    const origins = [
      `${servesTls(this.env) ? 'https' : 'http'}://${host}`,
      ...(this.publicUrl ? [this.publicUrl.origin] : []),
    ];
    if (!isOwnOrigin({ method, origin, byCookie }, origins))
      return refuse(request, response, 403, "that Origin is not the dashboard's; use its own pages");
    // A stream would otherwise outlast the token that opened it. An action that has begun still gets its answer.
    if (method === 'GET')
      response.once(
        'close',
        this.token.onChange(() => response.destroy()),
      );
    return true;
  }

  private signIn(
    request: IncomingMessage,
    response: ServerResponse,
    query: string,
    token: string,
    signedIn: boolean,
  ): false {
    const hash = sha256(new URLSearchParams(query).get('code') ?? '');
    const isGood = (this.codes.get(hash) ?? 0) > Date.now();
    this.codes.delete(hash);
    if (!isGood && !signedIn)
      return refuse(
        request,
        response,
        401,
        'that link has been used, or is too old; run `foundry open` for a new one',
      );
    const secure = servesTls(this.env) || this.publicUrl?.protocol === 'https:' ? '; Secure' : '';
    const value = sessionValue(token, Date.now() + SESSION_MS);
    // Lax, so that a link in a notification opens its page. Nothing is changed by a GET.
    if (isGood)
      response.setHeader(
        'set-cookie',
        `${cookieName(token)}=${value}; Path=/; Max-Age=${SESSION_MS / 1000}; HttpOnly; SameSite=Lax${secure}`,
      );
    response.writeHead(303, { location: '/' }).end();
    return false;
  }
}
