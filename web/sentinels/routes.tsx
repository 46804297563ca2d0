import { Route } from 'wouter';
import { EditSentinelPage, NewSentinelPage } from './sentinel-form';
import { SentinelPage } from './sentinel-page';
import { SentinelsPage } from './sentinels-page';

export const sentinelRoutes = (
  <>
    <Route path="/sentinels" component={SentinelsPage} />
    <Route path="/new/sentinel" component={NewSentinelPage} />
    <Route path="/sentinels/:name" component={SentinelPage} />
    <Route path="/sentinels/:name/edit" component={EditSentinelPage} />
  </>
);
