import { useContext, useRef } from 'react';
import { escalationOf, limitsReached } from '#domain/campaigns/standing';
import type { CampaignDetail, Plan } from '#proto/foundry';
import { call, ORIGIN, useCall } from '../api/calls';
import { draftKeys, readDraft, writeDraft } from '../api/drafts';
import { ActionButton } from '../parts/controls';
import { ActionForm, AnswerFields, answerIn, type Fields, Submit, TextField } from '../parts/form';
import { Meta } from '../parts/layout';
import { Loaded } from '../parts/states';
import { HasLeft } from '../parts/steady-list';
import { Badge, CampaignLink, costOf, Prose, Question, When } from '../parts/text';
import { BudgetFields, raiseIn } from './budget-fields';
import { Proposal } from './plan';
import './campaigns.css';

export const advance = (name: string) =>
  call('advanceCampaign', { name, operator_origin: ORIGIN }).then(() => `${name} goes on.`);

const preview = (name: string) =>
  call('advanceCampaign', { name, operator_origin: ORIGIN, plan_only: true }).then(
    () => `${name} is being planned. Nothing runs until you approve the plan.`,
  );

const draftOf = (campaign: CampaignDetail) =>
  `decision ${campaign.name} ${campaign.proposed_plan?.made_at ?? escalationOf(campaign)?.escalated_at ?? 'none'}`;

async function goOn(campaign: CampaignDetail, field: Fields) {
  const { name, status, definition_json } = campaign;
  const { question, escalated_at = '' } = escalationOf(campaign) ?? {};
  const [decision, raise] = [answerIn(field), raiseIn(field)];
  if (decision === '' && question) throw new Error('Choose or write your decision first.');
  if (field('owner')) {
    await call('reviseCampaign', {
      name,
      definition_json: JSON.stringify({ ...JSON.parse(definition_json), authorized_by: field('owner') }),
      based_on: definition_json,
      reason: 'its owner was named in the dashboard',
    });
  }
  // An earlier try may have recorded the decision, and then failed to resume.
  const isRecorded = !escalationOf(campaign) && campaign.owner_decisions.at(-1)?.decision === decision;
  if (decision === '' || isRecorded) await call('resumeCampaign', { name, escalated_at, ...raise });
  else if (status === 'escalated') await call('decideCampaign', { name, decision, escalated_at, ...raise });
  else {
    await call('decideCampaign', { name, decision, escalated_at });
    await call('resumeCampaign', { name, escalated_at: '', ...raise });
  }
  return advance(name);
}

/** What an escalated or paused campaign asks, and the form that sets it going again. */
function Asking({ campaign }: { campaign: CampaignDetail }) {
  const { question, reason, choices = [] } = escalationOf(campaign) ?? {};
  const standing =
    campaign.status === 'paused' ? 'It starts no cycle until you resume it' : 'It waits for you';
  return (
    <>
      <Question text={question || reason || standing} otherwise={question ? 'It has a question' : standing} />
      {question && reason && !reason.includes(question) && <Prose text={reason} />}
      <ActionForm draft={draftOf(campaign)} act={(field) => goOn(campaign, field)}>
        <AnswerFields choices={choices} label="Your decision, for every later cycle" />
        {!campaign.authorized_by && <TextField name="owner" label="Its owner" required />}
        <BudgetFields campaign={campaign} reached={limitsReached(campaign)} />
        <div className="actions">
          <Submit className="primary" shortcut="s">
            {question ? 'Decide and advance' : 'Resume and advance'}
          </Submit>
        </div>
      </ActionForm>
    </>
  );
}

function Proposed({ campaign, plan }: { campaign: CampaignDetail; plan: Plan }) {
  const { name, status } = campaign;
  async function act(field: Fields) {
    const wantsChange = field('action') === 'change';
    if (wantsChange !== (field('words') !== ''))
      throw new Error(
        wantsChange
          ? 'Write what to change first.'
          : 'Approving would drop what you wrote. Send it, or remove it first.',
      );
    if (wantsChange) return goOn(campaign, field);
    await call('approveCampaignPlan', { name, made_at: plan.made_at });
    return `The plan of ${name} runs.`;
  }
  return (
    <>
      <h3>Shall this plan run?</h3>
      <Proposal plan={plan} />
      <ActionForm draft={draftOf(campaign)} act={act}>
        {status === 'escalated' && <AnswerFields choices={[]} label="What to change" />}
        <div className="actions">
          <Submit className="primary">Approve the plan</Submit>
          {status === 'escalated' ? (
            <Submit action="change" shortcut="s">
              Ask for another
            </Submit>
          ) : (
            status !== 'paused' && <ActionButton act={() => preview(name)}>Plan again</ActionButton>
          )}
        </div>
      </ActionForm>
    </>
  );
}

const Idle = ({ campaign: { name, status } }: { campaign: CampaignDetail }) => (
  <>
    <h3>{status === 'staged' ? 'It has not been started' : 'Nothing is under way until you advance it'}</h3>
    <div className="actions">
      <ActionButton className="primary" shortcut="s" act={() => advance(name)}>
        {status === 'staged' ? 'Start' : 'Advance'}
      </ActionButton>
      <ActionButton act={() => preview(name)}>Show the plan first</ActionButton>
    </div>
  </>
);

/** Words that were meant for an earlier question. They stay in sight to be copied, and out of the next one's form. */
export const UnsentAnswer = ({ campaign }: { campaign: CampaignDetail }) =>
  draftKeys(`decision ${campaign.name} `)
    .filter(
      (draft) =>
        draft !== draftOf(campaign) && /^\S*$/.test(draft.slice(`decision ${campaign.name} `.length)),
    )
    .map((draft) => {
      const words = readDraft<{ words?: string }>(draft)?.words?.trim();
      const wasSent = words && campaign.owner_decisions.some(({ decision }) => decision.endsWith(words));
      return (
        words &&
        !wasSent && (
          <details key={draft} className="unsent" open>
            <summary>Not sent, since the campaign has moved on</summary>
            <Prose text={words} />
            <ActionButton
              className="quiet"
              act={async () => {
                writeDraft(draft, undefined);
                return 'Discarded.';
              }}
            >
              Discard it
            </ActionButton>
          </details>
        )
      );
    });

export const waitsForOwner = ({ status, idle }: CampaignDetail) =>
  idle || ['escalated', 'paused', 'staged'].includes(status);

function isSpent(campaign: CampaignDetail): boolean {
  const { add_cycles, add_usd, add_tokens } = limitsReached(campaign);
  return add_cycles || add_usd || add_tokens;
}

export const NextStep = ({ campaign }: { campaign: CampaignDetail }) =>
  campaign.proposed_plan && !isSpent(campaign) ? (
    <Proposed campaign={campaign} plan={campaign.proposed_plan} />
  ) : campaign.idle || campaign.status === 'staged' ? (
    <Idle campaign={campaign} />
  ) : (
    <Asking campaign={campaign} />
  );

function Card({ current }: { current: CampaignDetail }) {
  // Once it is answered it keeps what it showed, since its list may hold it in place under the pointer.
  const last = useRef(current);
  const hasLeft = useContext(HasLeft);
  if (waitsForOwner(current) && !hasLeft) last.current = current;
  const campaign = last.current;
  return (
    <article className="card" aria-label={campaign.name}>
      <Meta
        parts={[
          <Badge key="state" of={campaign.idle ? 'idle' : campaign.status} />,
          campaign.project,
          <CampaignLink key="campaign" className="title" name={campaign.name} />,
          `${campaign.cycles_completed} of ${campaign.max_cycles} cycles`,
          costOf(campaign.spend),
          escalationOf(campaign)?.escalated_at && (
            <When key="when" at={escalationOf(campaign)?.escalated_at} />
          ),
        ]}
      />
      {waitsForOwner(campaign) && <NextStep campaign={campaign} />}
      <UnsentAnswer campaign={campaign} />
    </article>
  );
}

/** A campaign that waits for its owner: escalated, idle or paused. */
export const EscalationCard = ({ name }: { name: string }) => (
  <Loaded query={useCall('getCampaign', { name })}>
    {({ campaign }) => campaign && <Card current={campaign} />}
  </Loaded>
);
