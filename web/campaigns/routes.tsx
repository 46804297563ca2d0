import { Route } from 'wouter';
import { nameInAddress } from '../parts/address';
import { CampaignPage } from './campaign-page';
import { CampaignsPage } from './campaigns-page';

export const campaignRoutes = (
  <>
    <Route path="/campaigns" component={CampaignsPage} />
    <Route path="/campaigns/:name">{() => <CampaignPage name={nameInAddress()} />}</Route>
  </>
);
