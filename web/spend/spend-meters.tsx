import { withoutFlags } from '#domain/dashboard/wording';
import { measure } from '#domain/spend/chart';
import { describeCost, dollars } from '#domain/spend/describe';
import type { Spend } from '#proto/foundry';
import { useCall } from '../api/calls';
import { Meter } from '../parts/meter';
import { Sentence } from '../parts/text';
import './spend.css';

export function SpendMeters({ spend, usd, tokens }: { spend?: Spend; usd?: number; tokens?: number }) {
  const [cost, used] = [measure(spend, true), measure(spend, false)];
  return (
    <>
      <div data-known={cost.known}>
        <Meter
          label="Cost"
          shown={spend ? (describeCost(spend) ?? 'unknown') : dollars(0)}
          used={cost.amount}
          cap={usd}
          shownCap={dollars(usd ?? 0)}
        />
      </div>
      <div data-known={used.known}>
        <Meter
          label="Tokens"
          shown={used.known === 'none' ? 'unknown' : used.amount.toLocaleString('en')}
          used={used.amount}
          cap={tokens}
        />
      </div>
    </>
  );
}

/** Why a campaign's limit in dollars cannot bind, or without one, the daily cap. */
export const DollarLimitWarnings = ({ campaign }: { campaign?: string }) =>
  useCall('checkDollarLimit', { campaign }).data?.warnings.map((warning) => (
    <p key={warning} className="muted">
      Note that <Sentence text={withoutFlags(warning)} />
    </p>
  ));
