import { queries } from './calls';
import { signal } from './signal';

const RECONNECT_AFTER_MS = 1000;
const REFRESH_AT_MOST_EVERY_MS = 250;

export const connection = signal<'connecting' | 'live' | 'lost'>('connecting');

/**
 * Keeps a stream of server-sent events open while the page is seen. A browser allows a host six connections, which
 * hidden tabs would use up. `attach` is called for each connection. Returns the way to end it.
 */
export function keepOpen(url: () => string, attach: (source: EventSource) => void): () => void {
  let source: EventSource | undefined;
  let timer: number | undefined;
  const close = () => {
    clearTimeout(timer);
    source?.close();
  };
  const open = () => {
    close();
    if (document.hidden) return;
    source = new EventSource(url());
    // The browser itself gives up for good on an error status, as from an API that is starting.
    source.addEventListener('error', () => {
      close();
      timer = window.setTimeout(open, RECONNECT_AFTER_MS);
    });
    attach(source);
  };
  document.addEventListener('visibilitychange', open);
  open();
  return () => {
    document.removeEventListener('visibilitychange', open);
    close();
  };
}

/** Reads what is shown again whenever the log grows, and goes on from its cursor after a break. */
export function followEvents(): void {
  let cursor = '';
  let stale = false;
  let refreshing = false;
  async function refresh() {
    stale = true;
    if (refreshing) return;
    refreshing = true;
    while (stale) {
      stale = false;
      await queries.invalidateQueries();
      await new Promise((resolve) => setTimeout(resolve, REFRESH_AT_MOST_EVERY_MS));
    }
    refreshing = false;
  }
  const heard = ({ lastEventId }: MessageEvent) => {
    cursor = lastEventId;
    connection.set('live');
    void refresh();
  };
  keepOpen(
    () => `/api/events?cursor=${encodeURIComponent(cursor)}`,
    (source) => {
      source.addEventListener('ready', heard);
      source.addEventListener('message', heard);
      source.addEventListener('error', () => {
        connection.set('lost');
        void refresh();
      });
    },
  );
}
