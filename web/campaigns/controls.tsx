import { type ReactNode, useRef } from 'react';
import type { CampaignDetail } from '#proto/foundry';
import type { Done } from '../api/actions';
import { call } from '../api/calls';
import { readDraft } from '../api/drafts';
import { ActionButton } from '../parts/controls';
import { ActionForm, BoxField, type Fields, LinesField, Submit } from '../parts/form';
import { BudgetFields, raiseIn } from './budget-fields';

interface ControlProps {
  title: string;
  draft: string;
  act: (field: Fields) => Promise<Done>;
  children: ReactNode;
}

/** A form that is folded away until it is wanted, unless it holds something unsent. */
function Control({ title, draft, act, children }: ControlProps) {
  const details = useRef<HTMLDetailsElement>(null);
  const startsOpen = useRef(readDraft(draft) !== undefined).current;
  async function actAndFold(field: Fields) {
    const done = await act(field);
    details.current?.querySelector('summary')?.focus();
    details.current?.removeAttribute('open');
    return done;
  }
  return (
    <details ref={details} className="campaign-control" open={startsOpen}>
      <summary>{title}</summary>
      <ActionForm draft={draft} act={actAndFold}>
        {children}
      </ActionForm>
    </details>
  );
}

export const PauseButton = ({ name }: { name: string }) => (
  <ActionButton act={() => call('pauseCampaign', { name }).then(() => `${name} starts no more cycles.`)}>
    Pause
  </ActionButton>
);

export function AddBudget({ campaign }: { campaign: CampaignDetail }) {
  const { name } = campaign;
  async function raise(field: Fields) {
    const raised = await call('raiseCampaignBudget', {
      name,
      based_on: campaign.definition_json,
      ...raiseIn(field),
    });
    return `Raised ${raised.campaign?.history.at(-1)?.detail}.`;
  }
  return (
    <Control title="Add budget" draft={`raise ${name}`} act={raise}>
      <BudgetFields campaign={campaign} />
      <div className="actions">
        <Submit className="primary">Add</Submit>
      </div>
    </Control>
  );
}

export function Endings({ name }: { name: string }) {
  async function complete(field: Fields) {
    await call('completeCampaign', { name, reason: field('reason') });
    return `Completed ${name}.`;
  }
  async function cancel(field: Fields) {
    const request = { name, reason: field('reason'), terminate_now: field('stop') !== '' };
    const { event_id } = await call('cancelCampaign', request);
    return event_id ? `Cancelled ${name}.` : `${name} had been cancelled already.`;
  }
  return (
    <div className="panel padded">
      <Control title="Complete" draft={`complete ${name}`} act={complete}>
        <p>It ends on your word, whatever its gates say. This cannot be undone.</p>
        <LinesField name="reason" label="Why it is complete" required />
        <div className="actions">
          <Submit className="primary">Complete for good</Submit>
        </div>
      </Control>
      <Control title="Cancel" draft={`cancel ${name}`} act={cancel}>
        <p>It ends short of its mission. What has landed stays. This cannot be undone.</p>
        <LinesField name="reason" label="Why it is cancelled" required />
        <BoxField name="stop" label="Stop what is running, and keep its work" />
        <div className="actions">
          <Submit className="primary">Cancel for good</Submit>
        </div>
      </Control>
    </div>
  );
}
