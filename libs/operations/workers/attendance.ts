import { hostname } from 'node:os';
import { messageOf } from '#domain/errors';
import { randomHex } from '#domain/ids';
import { timestamp } from '#domain/time';
import { HEARTBEAT_MS, type ServiceName, type WorkerOffer } from '#domain/workers/fleet';
import type { ServiceContext } from '../service';

/** A restarted container repeats its host name and pid, hence the random part. */
export const newMemberId = () => `${hostname().replace(/[^\w.-]/g, '-')}-${process.pid}-${randomHex(4)}`;

/** Shows this service as alive until the returned function is called. */
export async function attend(
  { presence, logger, wakeups, workerMonitor }: ServiceContext,
  member: { id: string; service: ServiceName; offer?: WorkerOffer },
): Promise<() => void> {
  const attendance = await presence.join({
    ...member,
    host: hostname(),
    pid: process.pid,
    started_at: timestamp(Date.now()),
  });
  const beat = () => {
    workerMonitor.noticeSleep();
    // A worker that cannot reach Redis gets no jobs, and so must be given no items.
    if (member.offer && !wakeups.redisIsUp) return;
    attendance.beat().catch((error) => logger.warn({}, `no heartbeat could be written: ${messageOf(error)}`));
  };
  const timer = setInterval(beat, HEARTBEAT_MS);
  wakeups.onRedisChange(() => {
    workerMonitor.startAfresh();
    beat();
  });
  // Work may be waiting for just this worker, or be left behind by it.
  const wakePacing = () => wakeups.firstContact().then(() => wakeups.announce('ledger'));
  if (member.offer) void wakePacing();
  return () => {
    clearInterval(timer);
    attendance.leave();
    if (member.offer) wakeups.announce('ledger');
  };
}
