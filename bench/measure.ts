export const median = (values: readonly number[]) =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

/** How many milliseconds an action took, and its result. */
export async function timed<T>(action: () => T | Promise<T>): Promise<[number, T]> {
  const began = performance.now();
  const result = await action();
  return [performance.now() - began, result];
}
