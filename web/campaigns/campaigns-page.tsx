import { oneLine } from '#domain/text';
import { useCall } from '../api/calls';
import { Page, Row, Rows } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Badge, CampaignLink } from '../parts/text';

const ORDER = ['escalated', 'active', 'paused', 'staged', 'completed', 'cancelled'];

export const CampaignsPage = () => (
  <Page title="Campaigns">
    <Loaded query={useCall('listCampaigns', {})}>
      {({ campaigns }) => (
        <Rows empty="A campaign works toward a mission within a budget. Begin one with `foundry campaign new`.">
          {campaigns
            .toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status))
            .map(({ name, project, mission, status, cycles_completed, cycles_landed, max_cycles }) => (
              <Row
                key={name}
                title={<CampaignLink className="title" name={name} />}
                meta={[project, `${cycles_completed} of ${max_cycles} cycles`, `${cycles_landed} landed`]}
                end={<Badge of={status} />}
              >
                <p>{oneLine(mission, 220)}</p>
              </Row>
            ))}
        </Rows>
      )}
    </Loaded>
  </Page>
);
