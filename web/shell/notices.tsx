import { useEffect } from 'react';
import { Link, useLocation } from 'wouter';
import { outcome } from '../api/actions';
import { SIGNED_OUT, useCall } from '../api/calls';
import { connection } from '../api/live';
import { ActionButton } from '../parts/controls';
import { Sentence } from '../parts/text';

/** An action that leads to another page tells its outcome there. */
const SAME_STEP_MS = 1000;

/** Why nothing moves, if something stands in the way. */
function Trouble() {
  const lost = connection.useValue() === 'lost';
  const { data, error } = useCall('status', { workflow_id: 'none' });
  const away =
    'Foundry is not answering, so this may be out of date. The page catches up when `foundry up` is back.';
  const text = error?.message === SIGNED_OUT ? SIGNED_OUT : lost ? away : data?.notice;
  return (
    <div role="status">
      {text && (
        <p className="banner">
          <Sentence text={text} />
        </p>
      )}
    </div>
  );
}

function Outcome() {
  const news = outcome.useValue();
  const [location] = useLocation();
  // News of one page is stale on the next.
  useEffect(() => {
    if (Date.now() - (outcome.get()?.at ?? 0) > SAME_STEP_MS || outcome.get()?.failed) outcome.set(undefined);
  }, [location]);
  return (
    <div aria-live="polite">
      {news && (
        <p className={news.failed ? 'toast bad' : 'toast'} role={news.failed ? 'alert' : undefined}>
          <span>
            <Sentence text={news.text} />
          </span>
          {news.href && <Link href={news.href}>Open</Link>}
          {news.undo && (
            <ActionButton key={news.at} act={news.undo} shortcut="z">
              Undo
            </ActionButton>
          )}
          <button type="button" className="quiet" onClick={() => outcome.set(undefined)}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  );
}

/** They lie over the page, so that nothing on it moves when one comes or goes. */
export const Notices = () => (
  <aside className="notices" aria-label="Notices">
    <Trouble />
    <Outcome />
  </aside>
);
