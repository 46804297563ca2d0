import { getHeapStatistics } from 'node:v8';

const LOOK_EVERY_MS = 10_000;
/** The share of its time that a service with nothing to do spends on its timers, with room to spare. */
const IDLE_UTILIZATION = 0.02;
const WORTH_RETURNING_BYTES = 3 * 2 ** 20;

const heapBytes = () => getHeapStatistics().total_physical_size;

/** Node offers a collection that shrinks the heap only through its inspector. This opens no port. */
async function shrinkHeap(): Promise<void> {
  const session = new (await import('node:inspector/promises')).Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage').finally(() => setImmediate(() => session.disconnect()));
}

/** V8 would keep the heap of a service's busiest moment for days. This hands it back once the service is idle. */
export function returnMemoryWhenIdle(): void {
  let since = performance.eventLoopUtilization();
  let leastBytes = heapBytes();
  const look = async () => {
    const { utilization } = performance.eventLoopUtilization(since);
    since = performance.eventLoopUtilization();
    leastBytes = Math.min(leastBytes, heapBytes());
    if (utilization > IDLE_UTILIZATION || heapBytes() < leastBytes + WORTH_RETURNING_BYTES) return;
    await shrinkHeap();
    leastBytes = heapBytes();
  };
  if (process.features.inspector) setInterval(look, LOOK_EVERY_MS).unref();
}
