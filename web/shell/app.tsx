import { useEffect, useRef } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { campaignRoutes } from '../campaigns/routes';
import { InboxPage } from '../inbox/inbox-page';
import { MemoryPage } from '../memory/memory-page';
import { Page } from '../parts/layout';
import { Empty } from '../parts/states';
import { projectRoutes } from '../projects/routes';
import { queueRoutes } from '../queue/routes';
import { sentinelRoutes } from '../sentinels/routes';
import { SpendPage } from '../spend/spend-page';
import { ItemPage } from '../work-items/item-page';
import { Navigation } from './navigation';
import { Notices } from './notices';
import { Shortcuts } from './shortcuts';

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
        <Switch key={page}>
          <Route path="/" component={InboxPage} />
          {queueRoutes}
          <Route path="/items/:id/:tab?">{({ id, tab }) => <ItemPage id={id} tab={tab} />}</Route>
          {campaignRoutes}
          {projectRoutes}
          {sentinelRoutes}
          <Route path="/spend" component={SpendPage} />
          <Route path="/memory/:id?" component={MemoryPage} />
          <Route>
            <Page title="No such page">
              <Empty>
                That address leads nowhere. Go to the <Link href="/">Inbox</Link>.
              </Empty>
            </Page>
          </Route>
        </Switch>
      </main>
      <Notices />
      <Shortcuts />
    </div>
  );
}
