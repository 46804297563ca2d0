import { describeCost, dollars, tokensOf } from '#domain/spend/describe';
import type { Spend } from '#proto/foundry';
import { Meter } from '../parts/meter';

export const SpendMeters = ({ spend, usd, tokens }: { spend?: Spend; usd?: number; tokens?: number }) => (
  <>
    <Meter
      label="Cost"
      shown={spend ? (describeCost(spend) ?? 'unknown') : dollars(0)}
      used={spend?.usd ?? 0}
      cap={usd}
      shownCap={dollars(usd ?? 0)}
    />
    <Meter label="Tokens" shown={tokensOf(spend).toLocaleString('en')} used={tokensOf(spend)} cap={tokens} />
  </>
);
