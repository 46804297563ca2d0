import { say } from '#test/chaos/run';

export const median = (values: readonly number[]) =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** How many milliseconds an action took, and its result. */
export async function timed<T>(action: () => T | Promise<T>): Promise<[number, T]> {
  const began = performance.now();
  const result = await action();
  return [performance.now() - began, result];
}

interface Comparison {
  rounds: number;
  /** Rounds that come first and are not counted. */
  warmUp?: number;
  own(): unknown;
  baseline(): unknown;
}

/** Takes turns between the two, so that both meet the same noise. Prints their medians, and gives the ratio. */
export async function compare(
  what: string,
  { rounds, warmUp = 1, own, baseline }: Comparison,
): Promise<number> {
  const [owns, baselines]: [number[], number[]] = [[], []];
  for (let round = -warmUp; round < rounds; round++) {
    const [[base], [ms]] = [await timed(baseline), await timed(own)];
    if (round < 0) continue;
    baselines.push(base);
    owns.push(ms);
  }
  const ratio = median(owns) / median(baselines);
  say(
    `${what}: ${median(owns).toFixed(2)} ms against ${median(baselines).toFixed(2)} ms, ${ratio.toFixed(2)} times`,
  );
  return ratio;
}
