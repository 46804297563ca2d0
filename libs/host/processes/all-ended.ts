/** As `Promise.all`, but a failure waits for the others, so that none of their processes outlives the call. */
export async function allEnded<T>(runs: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(runs);
  return Promise.all(runs);
}
