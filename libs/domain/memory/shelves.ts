import { sha256 } from '../ids';
import { isLive, isTrap, type MemoryRecord, type RecordOf } from './records';

/** The lists that readers ask for. A record stands on at most one, so each is one range of the index. */
export interface Shelves {
  open_loops: RecordOf<'open_loop'>;
  decisions: RecordOf<'decision'>;
  known_traps: RecordOf<'decision'>;
  confirmed_gaps: RecordOf<'finding'>;
  confirmed_caveats: RecordOf<'finding'>;
  verifications: RecordOf<'agent_event'>;
  active_sessions: RecordOf<'session'>;
  summarised_sessions: RecordOf<'session'>;
}
export type Shelf = keyof Shelves;

/** Where a record stands, and its place in that list's order. */
export function shelfOf(record: MemoryRecord): { shelf: Shelf; place: number } | undefined {
  const on = (shelf: Shelf, place = record.seq) => ({ shelf, place });
  switch (record.kind) {
    case 'open_loop':
      return record.status === 'open' ? on('open_loops') : undefined;
    case 'decision':
      if (isTrap(record)) return on('known_traps', record.outcome?.seq);
      return isLive(record) ? on('decisions') : undefined;
    case 'finding':
      return record.status === 'confirmed' ? on(`confirmed_${record.finding_class}s`) : undefined;
    case 'agent_event':
      return record.event_type === 'verification_result' ? on('verifications') : undefined;
    case 'session':
      if (record.status === 'active') return on('active_sessions');
      return record.summary === undefined ? undefined : on('summarised_sessions', record.ended_seq);
    default:
      return undefined;
  }
}

/** Text without its case, its spacing and the punctuation at its ends. */
export function gistOf(text: string): string {
  const characters = [...text.toLowerCase().replace(/\s+/g, ' ')];
  const isInner = (character: string) => !/[\p{P} ]/u.test(character);
  return characters
    .slice(Math.max(0, characters.findIndex(isInner)), characters.findLastIndex(isInner) + 1)
    .join('');
}

export const likenessOfText = (text: string) => sha256(gistOf(text.normalize())).slice(0, 16);

/** Records that may be repeats of each other share this. */
export function likenessOf(record: MemoryRecord): string | undefined {
  switch (record.kind) {
    case 'open_loop':
      return likenessOfText(record.description);
    case 'decision':
      return likenessOfText(record.statement);
    case 'finding':
      return record.fingerprint;
    case 'session':
      return record.client_session_id && likenessOfText(record.client_session_id);
    default:
      return undefined;
  }
}
