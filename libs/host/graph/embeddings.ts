import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, precondition } from '#domain/errors';
import { EMBEDDINGS_KEY, type Embeddings } from '#domain/flows/config/graph-definitions';
import { listAt, numberAt } from '#domain/json';
import type { Environment } from '#domain/processes/environment';

const RETRY_WAITS_MS = [250, 1000, 4000];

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
  for (let tries = 0; ; tries++) {
    let fault: string;
    let mayPass = true;
    try {
      const response = await fetch(`${baseURL.replace(/\/+$/, '')}/embeddings`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
        body: JSON.stringify({ model, input }),
        redirect: 'error',
        signal: AbortSignal.timeout(timeoutMs),
      });
      if (response.ok) return await response.json();
      await response.body?.cancel();
      [fault, mayPass] = [`status ${response.status}`, response.status === 429 || response.status >= 500];
    } catch (error) {
      fault = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    }
    const waitMs = mayPass ? RETRY_WAITS_MS[tries] : undefined;
    if (waitMs === undefined)
      throw precondition(
        `${baseURL} gave no embeddings (${fault}); check it and its key, or turn embeddings off in foundry/memory/config.md`,
      );
    await sleep(waitMs);
  }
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
