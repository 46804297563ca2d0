import { Route } from 'wouter';
import { SentinelsPage } from './sentinels-page';

export const sentinelRoutes = <Route path="/sentinels" component={SentinelsPage} />;
