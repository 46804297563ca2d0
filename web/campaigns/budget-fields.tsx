import type { limitsReached } from '#domain/campaigns/standing';
import type { CampaignDetail } from '#proto/foundry';
import { type Fields, TextField } from '../parts/form';

type Amount = keyof ReturnType<typeof limitsReached>;

const AMOUNTS = [
  { name: 'add_cycles', label: 'More cycles', limit: 'max_cycles' },
  { name: 'add_usd', label: 'More dollars', limit: 'max_usd' },
  { name: 'add_tokens', label: 'More tokens', limit: 'max_tokens' },
  { name: 'add_stalled_cycles', label: 'More stalled cycles', limit: 'max_stalled_cycles' },
] as const;

export const raiseIn = (field: Fields) =>
  Object.fromEntries(AMOUNTS.map(({ name }) => [name, Number(field(name))]));

/** A field for each limit that the campaign has. With `reached`, only for those, which then must be raised. */
export function BudgetFields({
  campaign,
  reached,
}: {
  campaign: CampaignDetail;
  reached?: Record<Amount, boolean>;
}) {
  const shown = AMOUNTS.filter(
    ({ name, limit }) => campaign[limit] !== undefined && (reached?.[name] ?? true),
  );
  if (shown.length === 0) return null;
  return (
    <div className="fields amounts">
      {shown.map(({ name, label }) => (
        <TextField
          key={name}
          type="number"
          name={name}
          label={label}
          min={name === 'add_usd' ? 0.01 : 1}
          step={name === 'add_usd' ? 0.01 : 1}
          // A stalled campaign may go on without a higher limit, for one more cycle.
          required={reached && name !== 'add_stalled_cycles'}
        />
      ))}
    </div>
  );
}
