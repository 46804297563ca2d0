import { useEffect, useRef } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { outcome } from '../api/actions';
import { SIGNED_OUT, useCall } from '../api/calls';
import { connection } from '../api/live';
import { CampaignPage } from '../campaigns/campaign-page';
import { CampaignsPage } from '../campaigns/campaigns-page';
import { InboxPage } from '../inbox/inbox-page';
import { MemoryPage } from '../memory/memory-page';
import { Page } from '../parts/layout';
import { Empty } from '../parts/states';
import { Sentence } from '../parts/text';
import { ProjectsPage } from '../projects/projects-page';
import { QueuePage } from '../queue/queue-page';
import { SentinelsPage } from '../sentinels/sentinels-page';
import { SpendPage } from '../spend/spend-page';
import { ItemPage } from '../work-items/item-page';
import { Navigation } from './navigation';
import { Shortcuts } from './shortcuts';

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
  return (
    <div className="outcome" aria-live="polite">
      {news && (
        <p className={news.failed ? 'toast bad' : 'toast'} role={news.failed ? 'alert' : undefined}>
          <span>
            <Sentence text={news.text} />
          </span>
          <button type="button" className="quiet" onClick={() => outcome.set(undefined)}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  );
}

/** A name may hold a slash or a percent sign, so it is taken from the address as it stands. */
function lastStep(): string {
  try {
    return decodeURIComponent(window.location.pathname.split('/')[2] ?? '');
  } catch {
    return '';
  }
}

export function App() {
  const [location] = useLocation();
  const page = location.split('/').slice(0, 3).join('/');
  const main = useRef<HTMLElement>(null);
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    window.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [page]);
  return (
    <div className="shell">
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <Navigation />
      <main id="main" ref={main} tabIndex={-1}>
        <Trouble />
        <Switch>
          <Route path="/" component={InboxPage} />
          <Route path="/queue" component={QueuePage} />
          <Route path="/items/:id/:tab?">{({ id, tab }) => <ItemPage key={id} id={id} tab={tab} />}</Route>
          <Route path="/campaigns" component={CampaignsPage} />
          <Route path="/campaigns/:name">{() => <CampaignPage key={page} name={lastStep()} />}</Route>
          <Route path="/projects" component={ProjectsPage} />
          <Route path="/sentinels" component={SentinelsPage} />
          <Route path="/spend" component={SpendPage} />
          <Route path="/memory" component={MemoryPage} />
          <Route>
            <Page title="No such page">
              <Empty>
                That address leads nowhere. Go to the <Link href="/">Inbox</Link>.
              </Empty>
            </Page>
          </Route>
        </Switch>
      </main>
      <Outcome />
      <Shortcuts />
    </div>
  );
}
