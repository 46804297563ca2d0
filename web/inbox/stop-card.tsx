import { Link } from 'wouter';
import type { Stop } from '#domain/dashboard/stops';
import { withoutFlags } from '#domain/dashboard/wording';
import { tokensOf } from '#domain/spend/describe';
import type { PacingStatus } from '#proto/foundry';
import type { Done } from '../api/actions';
import { call, ORIGIN } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { ActionForm, type Fields, Submit, TextField } from '../parts/form';
import { Meta } from '../parts/layout';
import { Prose, Sentence, When } from '../parts/text';

const by = { operator_origin: ORIGIN };

interface StopProps {
  stop: Stop;
  pacing: PacingStatus | undefined;
}

function RaiseCap({ stop: { subject: name, title }, pacing }: StopProps) {
  const inDollars = name === 'daily_usd';
  const used = inDollars ? (pacing?.spent_today?.usd ?? 0) : tokensOf(pacing?.spent_today);
  async function raise(field: Fields) {
    const value = Number(field('cap'));
    if (!(value > used)) throw new Error('Give a cap above what is already used today.');
    await call('setPacing', { ...by, changes: [{ name, value }] });
    return 'The cap is raised, for today and every later day.';
  }
  return (
    <ActionForm draft={`cap ${title}`} act={raise}>
      <div className="actions with-field">
        <TextField
          name="cap"
          label={inDollars ? 'Dollars a day' : 'Tokens a day'}
          type="number"
          step={inDollars ? 'any' : 1}
          defaultValue={Math.max(1, Math.ceil(used * 2))}
          aria-keyshortcuts="r"
          required
        />
        <Submit className="primary" shortcut="s">
          Raise the cap
        </Submit>
      </div>
    </ActionForm>
  );
}

interface Remedy {
  button?: [label: string, act: () => Promise<unknown>, done: Done];
  link?: [label: string, href: string];
}

function remedyFor({ kind, subject }: Stop): Remedy {
  const project: Remedy['link'] = ['Open the project', `/projects/${encodeURIComponent(subject)}`];
  switch (kind) {
    case 'provider':
      return {
        button: [
          'Try it now',
          () => call('resumePacing', { ...by, providers: [subject] }),
          `${subject} may launch again.`,
        ],
      };
    case 'paused':
      return {
        button: [
          'Resume the lane',
          () => call('resumePacing', { ...by, lanes: [subject] }),
          `The ${subject} lane goes on.`,
        ],
      };
    case 'red_trunk': {
      const request = {
        event_type: 'validation_requested',
        project: subject,
        payload_json: JSON.stringify({ ...by, tries_held_trunk: true }),
      };
      return {
        button: ['Validate now', () => call('emit', request), `Checking the trunk of ${subject}.`],
        link: project,
      };
    }
    case 'project':
      return { link: project };
    case 'sentinel':
      return {
        button: [
          'Disable it',
          () => call('sentinelDisable', { name: subject }),
          {
            text: `Disabled ${subject}.`,
            undo: () => call('sentinelEnable', { name: subject }).then(() => `Enabled ${subject}.`),
          },
        ],
        link: ['Edit it', `/sentinels/${encodeURIComponent(subject)}/edit`],
      };
    case 'workers':
      return { link: ['See the queue and its workers', '/queue'] };
    default:
      return {};
  }
}

export function StopCard({ stop, pacing }: StopProps) {
  const { kind, subject, title, detail, until } = stop;
  const { button, link } = remedyFor(stop);
  const lacksLogin =
    kind === 'provider' &&
    pacing?.provider_holds.some((hold) => hold.provider === subject && hold.kind === 'auth');
  const nextTry = until && (
    <span key="until">
      next try <When at={until} />
    </span>
  );
  return (
    <article className="card" aria-label={title}>
      <Meta
        parts={[
          <span key="state" className="badge bad">
            stops work
          </span>,
          nextTry,
        ]}
      />
      <h3>{title}</h3>
      {kind === 'provider' ? (
        <Prose text={detail} />
      ) : (
        detail.split('\n').map((line) => (
          <p key={line} className={kind === 'settings' ? undefined : 'stop-cause'}>
            <Sentence text={withoutFlags(line)} />
          </p>
        ))
      )}
      {lacksLogin && (
        <p>
          <Sentence text="`foundry doctor` shows how to sign in." />
        </p>
      )}
      {kind === 'daily_cap' && <RaiseCap stop={stop} pacing={pacing} />}
      {(button ?? link) && (
        <div className="actions">
          {button && (
            <ActionButton
              className={kind === 'sentinel' ? undefined : 'primary'}
              shortcut="s"
              act={() => button[1]().then(() => button[2])}
            >
              {button[0]}
            </ActionButton>
          )}
          {link && (
            <Link className="title button" href={link[1]}>
              {link[0]}
            </Link>
          )}
        </div>
      )}
    </article>
  );
}
