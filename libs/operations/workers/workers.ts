import { hostname } from 'node:os';
import { compareText, plural } from '#domain/text';
import { timestamp } from '#domain/time';
import { hasLostItsWorker, SERVICE_NAMES, type ServiceName } from '#domain/workers/fleet';
import type { Context } from '../context';
import { runningItems } from '../work-items/stop';
import { isSilent } from './worker-monitor';

/** Every living worker with what it runs, and the running items that no living worker has. */
export function listWorkers(context: Context) {
  const running = runningItems(context);
  const workers = context.presence
    .list()
    .flatMap((member) =>
      member.offer
        ? {
            ...member,
            ...member.offer,
            state: isSilent(member, Date.now()) ? 'silent' : 'alive',
            heard_at: timestamp(member.heartbeatAt),
            items: running.filter(({ worker }) => worker === member.id),
          }
        : [],
    )
    .sort((a, b) => compareText(a.started_at, b.started_at));
  return { workers, unattended: running.filter((item) => hasLostItsWorker(item, workers)) };
}

export interface ServiceHealth {
  service: string;
  ok: boolean;
  detail: string;
}

/** With `only`, that service on this host; otherwise all three, wherever they run. */
export function serviceHealth({ presence }: Context, only?: ServiceName): ServiceHealth[] {
  const members = presence.list().filter(({ host }) => only === undefined || host === hostname());
  return (only ? [only] : SERVICE_NAMES).map((service) => {
    const instances = members.filter((member) => member.service === service);
    const alive = instances.filter((member) => !isSilent(member, Date.now())).length;
    const silent = instances.length > alive ? `, ${instances.length - alive} silent` : '';
    const detail =
      instances.length > 0
        ? `${plural(alive, 'instance')} alive${silent}`
        : `no ${service} is running; start one with \`foundry up\` or \`foundry serve ${service}\``;
    return { service, ok: alive > 0, detail };
  });
}
