import { Link } from 'wouter';
import { oneLine } from '#domain/text';
import { useCall } from '../api/calls';
import { Page, Row, Rows } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Badge, CampaignLink } from '../parts/text';

const ORDER = ['escalated', 'active', 'paused', 'staged', 'completed', 'cancelled'];

export const CampaignsPage = () => (
  <Page
    title="Campaigns"
    actions={
      <Link className="button primary" href="/new/campaign">
        New campaign
      </Link>
    }
  >
    <Loaded query={useCall('listCampaigns', {})}>
      {({ campaigns }) => (
        <Rows empty="There is none yet. A campaign works toward a mission within a budget.">
          {campaigns
            .toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status))
            .map(
              ({
                name,
                project,
                mission,
                status,
                cycles_completed,
                cycles_landed,
                max_cycles,
                idle,
                paused_escalation,
              }) => (
                <Row
                  key={name}
                  title={<CampaignLink className="title" name={name} />}
                  meta={[
                    project,
                    `${cycles_completed} of ${max_cycles} cycles`,
                    `${cycles_landed} landed`,
                    paused_escalation && 'has asked you something',
                  ]}
                  end={<Badge of={idle ? 'idle' : status} />}
                >
                  <p>{oneLine(mission, 220)}</p>
                </Row>
              ),
            )}
        </Rows>
      )}
    </Loaded>
  </Page>
);
