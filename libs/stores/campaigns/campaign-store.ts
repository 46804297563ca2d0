import { CAMPAIGN_STATUSES, type Campaign, type CampaignChange, statusOf } from '#domain/campaigns/campaign';
import { isOneOf, type JsonObject } from '#domain/json';
import type { EventedStore } from '../files/evented-store';
import { malformed, recordsOf } from '../files/json-store';

export class CampaignStore {
  constructor(readonly file: EventedStore) {}

  list(): Campaign[] {
    return this.campaignsIn(this.file.read());
  }

  /** Saves the campaign that `decide` returns, new or changed. One that it returns as it was is not written. */
  update<Change extends CampaignChange>(
    decide: (campaigns: readonly Campaign[]) => Change | Promise<Change>,
  ): Promise<Change> {
    return this.file.update(async (file) => {
      const campaigns = this.campaignsIn(file);
      const change = await decide(campaigns);
      const { campaign, events } = change;
      if (campaigns.includes(campaign)) return { result: change };
      const index = campaigns.findIndex(({ name }) => name === campaign.name);
      return {
        fields: { campaigns: index === -1 ? [...campaigns, campaign] : campaigns.with(index, campaign) },
        events,
        result: change,
      };
    });
  }

  private campaignsIn(file: JsonObject): Campaign[] {
    const campaigns = recordsOf<Campaign>(this.file.path, file, 'campaigns', ['name', 'project', 'mission']);
    const broken = campaigns.find(
      (each) => !Array.isArray(each.done_evidence) || !isOneOf(CAMPAIGN_STATUSES, statusOf(each)),
    );
    if (broken)
      throw malformed(this.file.path, `campaign "${broken.name}" has no done_evidence, or an unknown status`);
    return campaigns;
  }
}
