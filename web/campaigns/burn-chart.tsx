import { describeAmount, measure, measuresInDollars } from '#domain/spend/chart';
import type { CampaignWork } from '#proto/extensions';
import type { CampaignDetail } from '#proto/foundry';

/** What had been spent after each formation and cycle, under the line of the budget. */
export function BurnChart({ campaign, work }: { campaign: CampaignDetail; work: CampaignWork[] }) {
  const inDollars = measuresInDollars([campaign.spend]);
  const say = (amount: number) => describeAmount(amount, inDollars);
  let [total, isWhole] = [0, true];
  const steps = work
    .filter(({ spend }) => spend)
    .map(({ spend }) => {
      const { amount, known } = measure(spend, inDollars);
      const from = total;
      total += amount;
      isWhole &&= known === 'all';
      const said = isWhole ? say(total) : total > 0 ? `at least ${say(total)}` : 'unknown';
      return { from, to: total, known, said };
    });
  if (total === 0) return null;
  const cap = inDollars ? campaign.max_usd : campaign.max_tokens;
  const top = Math.max(cap ?? 0, total);
  const y = (amount: number) => 100 - (amount / top) * 100;
  const lines = steps.map(({ from, to, known }, place) => ({
    known,
    points: `${(place / steps.length) * 100},${y(from)} ${((place + 1) / steps.length) * 100},${y(to)}`,
  }));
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
        aria-label={`Budget burn: ${steps
          .slice(-20)
          .map(({ said }) => said)
          .join(', ')}`}
      >
        <polygon points={`${lines.map(({ points }) => points).join(' ')} 100,100`} />
        {lines.map(({ points, known }) => (
          <polyline key={points} points={points} className={known === 'all' ? undefined : 'unknown'} />
        ))}
        {cap !== undefined && cap < top && <line x1="0" x2="100" y1={y(cap)} y2={y(cap)} />}
      </svg>
      <figcaption>
        <span>{isWhole ? 'start' : 'dashed: not all known'}</span>
        <span>{steps.at(-1)?.said} so far</span>
      </figcaption>
    </figure>
  );
}
