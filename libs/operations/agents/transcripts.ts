import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TranscriptEntry } from '#domain/agents/adapter';
import type { SessionEnded, SessionStarted } from '#domain/agents/session';
import { payloadsOf } from '#domain/events/catalogue';
import type { FoundryEvent } from '#domain/events/event';
import { truncate } from '#domain/text';
import { isSettled, type WorkItem } from '#domain/work-items/work-item';
import { Transcript } from '#host/agents/transcript';
import { sessionFiles } from '#host/processes/session-folder';
import { readLines } from '#stores/files/lines';
import type { Home } from '#stores/home';
import { runFolder } from '#stores/runs/run-folder';
import type { Context } from '../context';
import { findTrace, journalOf } from '../runs/traces';
import { getWorkItem } from '../work-items/queries';

const FOLLOW_EVERY_MS = 250;
const LONGEST_ENTRY = 64 * 1024;

export interface SessionEntry extends TranscriptEntry {
  session_id: string;
}

interface Reading {
  /** Until the item settles. */
  follow: boolean;
  signal: AbortSignal;
  /** Skips ahead wherever more than this much of a session's output is unread. */
  tailBytes?: number;
}

/** What an item's agents said and did, session by session. */
export async function* readTranscript(
  context: Context,
  itemId: string,
  { follow, signal, tailBytes }: Reading,
): AsyncGenerator<SessionEntry> {
  const item = getWorkItem(context, itemId);
  const journal = isSettled(item) ? undefined : journalOf(context, item);
  const readers = new Map<string, SessionReader>();
  while (!signal.aborted) {
    const settled = context.ledger.read((ledger) => isSettled(ledger.get(itemId) ?? item));
    journal?.catchUp();
    const events = journal?.history.events ?? settledEvents(context, item);
    for (const started of payloadsOf(events, 'agent_session_started')) {
      const reader =
        readers.get(started.session_id) ?? new SessionReader(inHome(context.home, itemId, started));
      readers.set(started.session_id, reader);
      for (const { kind, text } of reader.readNew(events, tailBytes)) {
        yield { session_id: started.session_id, kind, text: truncate(context.redact(text), LONGEST_ENTRY) };
      }
    }
    if (!journal && readers.size === 0 && item.spend?.sessions)
      yield { session_id: '', ...gone(`the record of ${itemId}'s agent sessions`) };
    if (settled || !follow) return;
    await sleep(FOLLOW_EVERY_MS);
  }
}

/** Once its trace and journal have been pruned, the log may still name an item's sessions. */
function settledEvents(context: Context, item: WorkItem): readonly FoundryEvent[] {
  const traced = findTrace(context, item.root_event_id ?? '')?.events ?? [];
  if (!item.spend?.sessions || payloadsOf(traced, 'agent_session_started').length > 0) return traced;
  return [...context.log.mentioning(`"session_id":"${item.id}-`)];
}

/** The recorded paths are those of the home that the session ran in, which may since have been restored elsewhere. */
function inHome(home: Home, itemId: string, session: SessionStarted): SessionStarted {
  const folder = join(runFolder(home, itemId).sessions, basename(dirname(session.stderr_path)));
  return {
    ...session,
    source_log_path: join(home.agentSessions, basename(session.source_log_path)),
    stderr_path: sessionFiles(folder).stderr,
  };
}

const gone = (what: string): TranscriptEntry => ({
  kind: 'error',
  text: `${what} is gone, pruned or deleted; retention.json sets how long transcripts are kept`,
});

class SessionReader {
  private readonly stdout: Transcript;
  private readonly stderr: Transcript;
  private orderRead = 0;
  private progress: 'new' | 'open' | 'finished' = 'new';

  constructor(private readonly session: SessionStarted) {
    this.stdout = new Transcript(session.source_log_path, session.agent_type);
    this.stderr = new Transcript(session.stderr_path, 'command');
  }

  *readNew(
    events: readonly FoundryEvent[],
    tailBytes = Number.POSITIVE_INFINITY,
  ): Generator<TranscriptEntry> {
    if (this.progress === 'finished') return;
    const { session_id, role, provider, model } = this.session;
    const ended = payloadsOf(events, 'agent_session_ended').find((end) => end.session_id === session_id);
    if (this.progress === 'new')
      yield { kind: 'session', text: `${role} with ${provider}${model ? ` (${model})` : ''}` };
    this.progress = ended ? 'finished' : 'open';
    // A program reports its progress on stderr. The CLIs print only warnings there, unless they fail.
    const showsStderr = this.session.agent_type === 'command' || (ended?.status ?? 'ok') !== 'ok';
    const skipped = this.stdout.skipTo(tailBytes) + (showsStderr ? this.stderr.skipTo(tailBytes) : 0);
    if (skipped > 0)
      yield {
        kind: 'session',
        text: `${Math.ceil(skipped / 1024).toLocaleString('en')} KiB of output are left out here`,
      };
    if (ended && !existsSync(this.session.source_log_path)) yield gone('the transcript of this session');
    const { order } = sessionFiles(dirname(this.session.stderr_path));
    for (const { text, end } of readLines(order, this.orderRead)) {
      this.orderRead = end;
      yield* this.readBoth(false, showsStderr, ...text.split(' ').map(Number));
    }
    // What is read ahead of the keeper's record might come in another order the next time.
    if (ended || !existsSync(order)) yield* this.readBoth(ended !== undefined, showsStderr);
    if (ended) yield* closingEntries(ended);
  }

  private *readBoth(ended: boolean, showsStderr: boolean, ...[stdoutSize, stderrSize]: number[]) {
    yield* this.stdout.readNew(ended, stdoutSize);
    if (!showsStderr) return;
    for (const { text } of this.stderr.readNew(ended, stderrSize)) yield { kind: 'stderr', text } as const;
  }
}

const closingEntries = ({ status, error }: SessionEnded): TranscriptEntry[] =>
  error === undefined ? [] : [{ kind: 'error', text: `${status}: ${error}` }];
