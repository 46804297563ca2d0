import { parseWhen, timestamp } from '#domain/time';
import type { Daemon } from '../client/daemon';
import { listOption, textOption } from '../command';
import { itemIdFor } from './lookup';

export const ORDERING_OPTIONS = {
  after: listOption('Start only once this item has landed (repeatable)'),
  'not-before': textOption('Start no earlier than a time, or a span such as 3h'),
};

export async function orderingOf(
  daemon: Daemon,
  { after, notBefore }: { after: string[] | undefined; notBefore: string | undefined },
) {
  return {
    not_before: notBefore && timestamp(parseWhen('--not-before', notBefore, Date.now())),
    depends_on: after && (await Promise.all(after.map((id) => itemIdFor(daemon, id)))),
  };
}
