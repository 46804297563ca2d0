import { tokensOf } from '#domain/spend/describe';
import type { CampaignDetail } from '#proto/foundry';
import { call, ORIGIN, useCall } from '../api/calls';
import { ActionForm, AnswerFields, answerIn, type Fields } from '../parts/form';
import { Meta } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Badge, CampaignLink, costOf, When } from '../parts/text';

/** The budgets that must be raised before it can go on. */
const spentBudgets = ({ cycles_completed, max_cycles, spend, max_usd, max_tokens }: CampaignDetail) =>
  [
    { name: 'add_cycles', label: 'More cycles', step: 1, spent: cycles_completed >= max_cycles },
    {
      name: 'add_usd',
      label: 'More dollars',
      step: 0.01,
      spent: max_usd !== undefined && (spend?.usd ?? 0) >= max_usd,
    },
    {
      name: 'add_tokens',
      label: 'More tokens',
      step: 1,
      spent: max_tokens !== undefined && tokensOf(spend) >= max_tokens,
    },
  ].filter(({ spent }) => spent);

/** Sets an escalated or paused campaign going again, or cancels it. */
export function ContinueForm({ campaign }: { campaign: CampaignDetail }) {
  const { name, open_escalation, status } = campaign;
  const budgets = spentBudgets(campaign);
  async function act(field: Fields) {
    const words = answerIn(field);
    if (field('action') === 'cancel') {
      const reason = window
        .prompt(`Cancel ${name} for good? It cannot be resumed. Give your reason:`)
        ?.trim();
      if (!reason) return `${name} was not cancelled.`;
      await call('cancelCampaign', { name, reason });
      return `Cancelled ${name}.`;
    }
    if (words === '' && open_escalation?.question) throw new Error('Choose or write your decision first.');
    const raise = Object.fromEntries(budgets.map((budget) => [budget.name, Number(field(budget.name))]));
    if (field('owner')) {
      const definition_json = JSON.stringify({
        ...JSON.parse(campaign.definition_json),
        authorized_by: field('owner'),
      });
      await call('reviseCampaign', { name, definition_json, reason: 'its owner was named in the dashboard' });
    }
    // An earlier try may have recorded the decision, and then failed to resume.
    const isRecorded = status === 'paused' && campaign.owner_decisions.at(-1)?.decision === words;
    if (words !== '' && !isRecorded)
      await call('decideCampaign', { name, decision: words, ...(status === 'escalated' && raise) });
    if (words === '' || status === 'paused') await call('resumeCampaign', { name, ...raise });
    await call('advanceCampaign', { name, operator_origin: ORIGIN });
    return `${name} goes on.`;
  }
  return (
    <ActionForm draft={`decision ${name} ${open_escalation?.escalated_at}`} act={act}>
      <AnswerFields
        choices={open_escalation?.choices ?? []}
        label="Your decision, which binds every later cycle"
      />
      <div className="actions">
        {!campaign.authorized_by && (
          <label>
            Its owner
            <input name="owner" required />
          </label>
        )}
        {budgets.map((budget) => (
          <label key={budget.name}>
            {budget.label}
            <input type="number" name={budget.name} min={budget.step} step={budget.step} required />
          </label>
        ))}
        <button type="submit" className="primary">
          {open_escalation?.question ? 'Decide and advance' : 'Resume and advance'}
        </button>
        <button type="submit" className="quiet last" name="action" value="cancel" formNoValidate>
          Cancel campaign
        </button>
      </div>
    </ActionForm>
  );
}

export const EscalationCard = ({ name }: { name: string }) => (
  <Loaded query={useCall('getCampaign', { name })}>
    {({ campaign }) =>
      campaign?.status === 'escalated' && (
        <article className="card" aria-label={name}>
          <Meta
            parts={[
              <Badge key="state" of="escalated" />,
              campaign.project,
              <CampaignLink key="campaign" className="title" name={name} />,
              `${campaign.cycles_completed} of ${campaign.max_cycles} cycles`,
              costOf(campaign.spend),
              <When key="when" at={campaign.open_escalation?.escalated_at} />,
            ]}
          />
          <h3>
            {campaign.open_escalation?.question || campaign.open_escalation?.reason || 'It waits for you.'}
          </h3>
          {campaign.open_escalation?.question &&
            !campaign.open_escalation.reason.includes(campaign.open_escalation.question) && (
              <p>{campaign.open_escalation.reason}</p>
            )}
          <ContinueForm campaign={campaign} />
        </article>
      )
    }
  </Loaded>
);
