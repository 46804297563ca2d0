import { messageOf } from '#domain/errors';
import { comingFirings, nextFiring } from '#domain/sentinels/schedule';
import { emissionOf, reckonedFrom, type Sentinel } from '#domain/sentinels/sentinel';
import { timestamp } from '#domain/time';
import type { Context } from '#operations/context';
import {
  addSentinel,
  changeSentinel,
  enableSentinel,
  refusalOf,
  removeSentinel,
  runSentinel,
  showSentinel,
} from '#operations/sentinels/sentinels';
import { emittedToWire } from '../events/handlers';
import type { Handlers } from '../handlers-type';

export function sentinelHandlers(context: Context) {
  const describe = async (sentinel: Sentinel) => ({
    ...toWire(sentinel),
    refusal: await refusalOf(context, sentinel),
  });
  const answer = async (sentinel: Sentinel) => ({ sentinel: await describe(sentinel) });
  return {
    sentinelList: async () => ({
      sentinels: await Promise.all(context.sentinels.read().sentinels.map(describe)),
      problem: context.sentinels.problem,
    }),
    sentinelShow: async ({ name }) => answer(showSentinel(context, name)),
    sentinelEnable: async ({ name }) => answer(await enableSentinel(context, name, true)),
    sentinelDisable: async ({ name }) => answer(await enableSentinel(context, name, false)),
    sentinelAdd: async (change) => answer(await addSentinel(context, change)),
    sentinelEdit: async (change) => answer(await changeSentinel(context, change)),
    sentinelRemove: async ({ name }) => answer(await removeSentinel(context, name)),
    listFirings: async (schedule) => comingFirings(schedule, Date.now()),
    sentinelRun: async ({ name }) => emittedToWire(await runSentinel(context, name)),
  } satisfies Handlers;
}

function toWire(sentinel: Sentinel) {
  const { name, schedule, enabled, last_fired } = sentinel;
  const { eventType, project, throttle, payloadJson } = emissionOf(sentinel);
  const emit = {
    emit_event_type: eventType,
    emit_project: project,
    emit_throttle: throttle === 'full' ? 0 : 1,
    emit_payload_json: payloadJson,
  };
  return { name, cron: schedule.cron, tz: schedule.tz, enabled, last_fired, ...emit, ...outlookOf(sentinel) };
}

function outlookOf(sentinel: Sentinel): { next_fire_at?: string; problem?: string } {
  try {
    const next = nextFiring(sentinel.schedule, reckonedFrom(sentinel, Date.now()));
    return sentinel.enabled ? { next_fire_at: timestamp(next) } : {};
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
