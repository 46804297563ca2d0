import { Route } from 'wouter';
import { nameInAddress } from '../parts/address';
import { CampaignPage } from './campaign-page';
import { CampaignsPage } from './campaigns-page';
import { EditCampaignPage, NewCampaignPage } from './definition-pages';

export const campaignRoutes = (
  <>
    <Route path="/campaigns" component={CampaignsPage} />
    <Route path="/new/campaign" component={NewCampaignPage} />
    <Route path="/campaigns/:name/edit">{() => <EditCampaignPage name={nameInAddress()} />}</Route>
    <Route path="/campaigns/:name">{() => <CampaignPage name={nameInAddress()} />}</Route>
  </>
);
