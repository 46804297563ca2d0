import pRetry, { AbortError } from 'p-retry';
import { messageOf, precondition } from '#domain/errors';
import { EMBEDDINGS_KEY, type Embeddings } from '#domain/flows/config/graph-definitions';
import { listAt, numberAt } from '#domain/json';
import type { Environment } from '#domain/processes/environment';

const RETRIES = { retries: 3, minTimeout: 250, factor: 4 };

/** A vector for each text, in order, from an OpenAI-compatible endpoint. */
export async function embed(
  settings: Embeddings,
  env: Environment,
  texts: readonly string[],
): Promise<number[][]> {
  const vectors: number[][] = [];
  for (let start = 0; start < texts.length; start += settings.batchSize) {
    const input = texts.slice(start, start + settings.batchSize);
    vectors.push(...vectorsIn(await post(settings, env[EMBEDDINGS_KEY], input), input.length, settings));
  }
  return vectors;
}

async function post(
  { baseURL, model, timeoutMs }: Embeddings,
  key: string | undefined,
  input: string[],
): Promise<unknown> {
  const failure = (fault: string) =>
    precondition(
      `${baseURL} gave no embeddings (${fault}); check it and its key, or turn embeddings off in foundry/memory/config.md`,
    );
  const unreachable = (error: unknown) => {
    throw failure(messageOf(error instanceof Error ? (error.cause ?? error) : error));
  };
  return pRetry(async () => {
    const response = await fetch(`${baseURL.replace(/\/+$/, '')}/embeddings`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({ model, input }),
      redirect: 'error',
      signal: AbortSignal.timeout(timeoutMs),
    }).catch(unreachable);
    if (response.ok) return response.json().catch(unreachable);
    await response.body?.cancel();
    const refusal = failure(`status ${response.status}`);
    throw response.status === 429 || response.status >= 500 ? refusal : new AbortError(refusal);
  }, RETRIES);
}

function vectorsIn(answer: unknown, count: number, { model, dimensions }: Embeddings): number[][] {
  const byIndex = new Map(
    listAt(answer, 'data').map((entry) => [numberAt(entry, 'index'), listAt(entry, 'embedding')]),
  );
  return Array.from({ length: count }, (_, index) => {
    const vector = byIndex.get(index) ?? [];
    if (vector.length === dimensions && vector.every(Number.isFinite)) return vector as number[];
    throw precondition(
      `${model} gave a vector of ${vector.length} entries, where ${dimensions} finite numbers are expected; check the model and its dimensions`,
    );
  });
}
