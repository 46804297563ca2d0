import { QueryClient, useQuery } from '@tanstack/react-query';
import { withoutFlags } from '#domain/dashboard/wording';
import { textAt } from '#domain/json';
import type { FoundryExtensionsClient } from '#proto/extensions';
import type { FoundryClient } from '#proto/foundry';

type Calls = FoundryClient & FoundryExtensionsClient;
export type RequestOf<Name extends keyof Calls> = Parameters<Calls[Name]>[0];
export type AnswerOf<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]>>;

export const ORIGIN = 'dashboard';
export const SIGNED_OUT = 'You are signed out. Run `foundry open` for a new link.';

/** Events bring most changes at once. A worker that leaves, or an edited file, has none. */
const REFRESH_EVERY_MS = 10_000;

export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchInterval: REFRESH_EVERY_MS, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

/** A response that is ok, or an error that says what to do. */
export async function ask(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(path, init).catch(() => {
    throw new Error('Foundry is not answering. Start it with `foundry up`, and this page will catch up.');
  });
  if (response.ok) return response;
  if (response.status === 401) throw new Error(SIGNED_OUT);
  const refusal: unknown = await response.json().catch(() => undefined);
  throw new Error(
    withoutFlags(textAt(refusal, 'message') ?? `Foundry answered ${response.status}. Try again.`),
  );
}

export async function call<Name extends keyof Calls>(
  name: Name,
  request: RequestOf<Name>,
): Promise<AnswerOf<Name>> {
  const headers = { 'content-type': 'application/json' };
  return (await ask(`/api/calls/${name}`, { method: 'POST', headers, body: JSON.stringify(request) })).json();
}

export const useCall = <Name extends keyof Calls>(name: Name, request: RequestOf<Name>, enabled = true) =>
  useQuery({ queryKey: [name, request], queryFn: () => call(name, request), enabled });
