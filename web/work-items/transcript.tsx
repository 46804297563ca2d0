import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import stripAnsi from 'strip-ansi';
import type { TranscriptEntry } from '#proto/extensions';
import { keepOpen } from '../api/live';
import { Section } from '../parts/layout';
import { Empty } from '../parts/states';

const MOST_ENTRIES = 1000;
const DRAW_EVERY_MS = 50;

type Entry = TranscriptEntry & { number: number };

function useTranscript(id: string) {
  const [shown, setShown] = useState({ entries: [] as Entry[], state: 'loading' });
  useEffect(() => {
    let entries: Entry[] = [];
    let count = 0;
    let state = 'loading';
    let timer: number | undefined;
    const draw = () => {
      timer ??= window.setTimeout(() => {
        timer = undefined;
        entries = entries.slice(-MOST_ENTRIES);
        setShown({ entries: [...entries], state });
      }, DRAW_EVERY_MS);
    };
    const close = keepOpen(
      () => `/api/items/${id}/transcript`,
      (source) => {
        // Each connection begins again from the transcript's tail.
        source.addEventListener('ready', () => {
          [entries, count, state] = [[], 0, 'live'];
          draw();
        });
        source.addEventListener('message', ({ data }) => {
          entries.push({ ...JSON.parse(data), number: ++count });
          draw();
        });
        source.addEventListener('end', () => {
          state = 'ended';
          close();
          draw();
        });
      },
    );
    return () => {
      close();
      clearTimeout(timer);
    };
  }, [id]);
  return shown;
}

export function Transcript({ id }: { id: string }) {
  const { entries, state } = useTranscript(id);
  const pane = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) pane.current?.scrollTo(0, pane.current.scrollHeight);
  });
  const onScroll = ({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: React.UIEvent) => {
    follows.current = scrollHeight - scrollTop - clientHeight < 40;
  };
  if (entries.length === 0)
    return (
      <Empty>
        {{ loading: 'Loading…', live: 'No agent has spoken yet. Its words will appear here.' }[state] ??
          'No agent ran for this item.'}
      </Empty>
    );
  return (
    <Section
      title="Transcript"
      note={
        <>
          {state === 'live' && 'Following · '}
          <a href={`/api/items/${id}/transcript.txt`} download={`${id}.txt`}>
            Download the whole
          </a>
        </>
      }
    >
      <div
        ref={pane}
        className="panel transcript"
        role="log"
        aria-label="What the agents said and did"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which the keyboard must be able to do
        tabIndex={0}
        onScroll={onScroll}
      >
        {(entries[0]?.number ?? 1) > 1 && <div className="session">Earlier lines are left out</div>}
        {entries.map(({ number, kind, text }) => (
          <div key={number} className={kind}>
            {stripAnsi(text)}
          </div>
        ))}
      </div>
    </Section>
  );
}
