import { Link } from 'wouter';
import { awaitsApproval, choicesOf, needsOnlyAYes, refusedAccessOf } from '#domain/dashboard/item-wording';
import { listSome } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import type { Done } from '../api/actions';
import { call, useCall } from '../api/calls';
import { ActionButton } from '../parts/controls';
import {
  ActionForm,
  AnswerFields,
  answerIn,
  type Fields,
  ProviderField,
  Submit,
  TextField,
} from '../parts/form';
import { OuterLink } from '../parts/text';
import { approve, close, mayResume, optionsIn, questionKey, resume } from './answers';
import { AppraisalForm } from './appraisal';
import { ItemButtons } from './item-buttons';
import { titleOf } from './item-link';
import { LIMITS, spentLimitOf } from './limits';
import './open-item.css';

async function answer(item: WorkItem, field: Fields): Promise<Done> {
  const [action, note, title] = [field('action'), answerIn(field), titleOf(item)];
  if (action === 'approve') {
    if (note !== '')
      throw new Error('Approving would drop what you wrote. Send it back, or remove your note first.');
    await approve(item);
    return { text: `Approved: ${title}. It lands once its checks pass on trunk.`, href: `/items/${item.id}` };
  }
  if (action === 'resume') {
    await resume(item, note, optionsIn(field));
    return { text: `Queued again: ${title}`, href: `/items/${item.id}` };
  }
  const takeBack = await close(item, note);
  return {
    text: `Closed: ${title}${item.preservation_ref ? '. Its work is kept.' : ''}`,
    undo: () => takeBack().then(() => `Reopened: ${title}`),
  };
}

/** One press lets the project's sandbox reach what it refused. */
function AllowButton({
  item,
  hosts,
  ports,
  shortcut,
}: {
  item: WorkItem;
  hosts: string[];
  ports: number[];
  shortcut?: string;
}) {
  const has = useCall('registryShow', { name: item.project }).data?.project?.sandbox_access;
  const names = listSome([...hosts, ...ports.map((port) => `port ${port}`)], 20);
  const isAllowed =
    hosts.every((host) => has?.hosts.includes(host)) && ports.every((port) => has?.ports.includes(port));
  if (isAllowed && item.retry_obstacle)
    return <span className="muted">Allowed. It goes on by itself in a moment.</span>;
  async function allow() {
    await call('registryEdit', { name: item.project, sandbox_access: { hosts, ports } });
    if (!item.retry_obstacle) await resume(item, '');
    return `${item.project} may now reach ${names}, and the work goes on.`;
  }
  return (
    <ActionButton className="primary wraps" shortcut={shortcut} act={allow}>
      Allow {names}
    </ActionButton>
  );
}

interface OpenItemProps {
  item: WorkItem;
  /** False while its keys act on a selection instead. */
  hasKeys?: boolean;
}

/** Whatever settles an open item: approving it, resuming it with a note, or closing it. */
export function OpenItemForm({ item, hasKeys = true }: OpenItemProps) {
  if (item.failure_kind === 'human_appraisal') return <AppraisalForm item={item} hasKeys={hasKeys} />;
  const key = (letter: string) => (hasKeys ? letter : undefined);
  const resumes = mayResume(item);
  const approves = needsOnlyAYes(item) && item.commands.includes('land') && item.revision;
  const refused = resumes && refusedAccessOf(item);
  const spent = resumes && spentLimitOf(item);
  return (
    <ActionForm draft={questionKey(item)} act={(field) => answer(item, field)}>
      <AnswerFields
        choices={resumes ? choicesOf(item) : []}
        label={resumes ? 'A note for the agent' : 'Why you close it'}
      />
      {spent && <TextField type="number" min={0} {...spent} />}
      {resumes && (
        <details className="resume-options">
          <summary>Another agent, reviewer or limit</summary>
          <div className="fields">
            <ProviderField name="agent" label="Agent" placeholder={item.provider} />
            <ProviderField name="reviewer" label="Reviewer" placeholder={item.reviewer} />
            {LIMITS.filter(({ name }) => !spent || name !== spent.name).map((limit) => (
              <TextField key={limit.name} type="number" min={0} {...limit} />
            ))}
          </div>
        </details>
      )}
      <div className="actions">
        {approves && (
          <Link className="button primary" href={`/items/${item.id}/review`}>
            Review
          </Link>
        )}
        {refused && <AllowButton item={item} shortcut={key('a')} {...refused} />}
        {/* Enter in a field presses the first of these, so none that lands or closes stands before it. */}
        {resumes && (
          <Submit
            action="resume"
            shortcut={key('s')}
            className={approves || refused || item.pushed_branch ? undefined : 'primary'}
          >
            {awaitsApproval(item) ? 'Send back' : 'Resume'}
          </Submit>
        )}
        {approves && (
          <Submit action="approve" shortcut={key('a')} formNoValidate>
            Approve and land
          </Submit>
        )}
        <ItemButtons item={item} />
        <Submit action="close" shortcut={key('e')} formNoValidate>
          Close
        </Submit>
        {item.pull_request && <OuterLink href={item.pull_request}>Pull request</OuterLink>}
        {item.ci?.run_url && <OuterLink href={item.ci.run_url}>The CI run</OuterLink>}
        {item.preservation_ref && !approves && <Link href={`/items/${item.id}/review`}>See its changes</Link>}
      </div>
    </ActionForm>
  );
}
