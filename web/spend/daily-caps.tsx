import type { PacingStatus } from '#proto/foundry';
import { call, ORIGIN } from '../api/calls';
import { ActionForm, type Fields, Submit, TextField } from '../parts/form';
import { DollarLimitWarnings, SpendMeters } from './spend-meters';

const CAPS = ['daily_usd', 'daily_tokens'] as const;

export function DailyCaps({ pacing }: { pacing: PacingStatus }) {
  const set = (changes: { name: string; value?: number }[]) =>
    call('setPacing', { changes, operator_origin: ORIGIN });
  async function save(field: Fields) {
    const changes = CAPS.map((name) => ({
      name,
      value: field(name) === '' ? undefined : Number(field(name)),
    })).filter(({ name, value }) => value !== pacing[name]);
    if (changes.length === 0) return 'The caps are as they were.';
    await set(changes);
    const undo = () =>
      set(changes.map(({ name }) => ({ name, value: pacing[name] }))).then(
        () => 'The caps are as they were.',
      );
    return { text: 'The daily caps are set.', undo };
  }
  const cap = { type: 'number', min: 0, placeholder: 'No cap' };
  return (
    <div className="panel padded daily-caps">
      <SpendMeters spend={pacing.spent_today} usd={pacing.daily_usd} tokens={pacing.daily_tokens} />
      <ActionForm draft="daily caps" act={save}>
        <div className="fields" key={`${pacing.daily_usd} ${pacing.daily_tokens}`}>
          <TextField
            {...cap}
            name="daily_usd"
            label="Dollars a day"
            step="any"
            defaultValue={pacing.daily_usd}
          />
          <TextField
            {...cap}
            name="daily_tokens"
            label="Tokens a day"
            step={1}
            defaultValue={pacing.daily_tokens}
          />
        </div>
        <div className="actions">
          <Submit className="primary">Set the caps</Submit>
        </div>
      </ActionForm>
      {pacing.daily_usd !== undefined && <DollarLimitWarnings />}
    </div>
  );
}
