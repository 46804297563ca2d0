import { dollars, tokensOf } from '#domain/spend/describe';
import type { CampaignDetail, WorkItem } from '#proto/foundry';

/** What had been spent after each formation and cycle, under the line of the budget. */
export function BurnChart({ campaign, items }: { campaign: CampaignDetail; items: WorkItem[] }) {
  const inDollars = Boolean(campaign.spend?.usd);
  const say = (amount: number) => (inDollars ? dollars(amount) : `${amount.toLocaleString('en')} tokens`);
  let total = 0;
  const totals = [
    0,
    ...items
      .filter(({ spend }) => spend)
      .map(({ spend }) => {
        total += inDollars ? (spend?.usd ?? 0) : tokensOf(spend);
        return total;
      }),
  ];
  if (total === 0) return null;
  const cap = inDollars ? campaign.max_usd : campaign.max_tokens;
  const top = Math.max(cap ?? 0, total);
  const y = (amount: number) => 100 - (amount / top) * 100;
  const points = totals
    .map((amount, place) => `${(place / (totals.length - 1)) * 100},${y(amount)}`)
    .join(' ');
  return (
    <figure className="chart">
      <div className="chart-scale">
        {say(top)}
        {top === cap && ', the budget'}
      </div>
      <svg
        className="plot burn"
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={`Budget burn: ${totals.slice(1).slice(-20).map(say).join(', ')}`}
      >
        <polygon points={`${points} 100,100`} />
        <polyline points={points} />
        {cap !== undefined && cap < top && <line x1="0" x2="100" y1={y(cap)} y2={y(cap)} />}
      </svg>
      <figcaption>
        <span>start</span>
        <span>{say(total)} so far</span>
      </figcaption>
    </figure>
  );
}
