import { Route } from 'wouter';
import { QueuePage } from './queue-page';

export const queueRoutes = <Route path="/queue" component={QueuePage} />;
