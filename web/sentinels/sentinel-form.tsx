import { useEffect, useRef, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { call, useCall } from '../api/calls';
import { nameInAddress } from '../parts/address';
import {
  ActionForm,
  BoxField,
  type Fields,
  LinesField,
  More,
  ProviderField,
  SelectField,
  Submit,
  TextField,
  VERBATIM,
} from '../parts/form';
import { Page } from '../parts/layout';
import { Opened } from '../parts/opened';
import { Loaded } from '../parts/states';
import { Firings } from './schedule';
import {
  changeOf,
  EVERY_PROJECT,
  editOf,
  INTAKE,
  newTexts,
  sentinelAddress,
  TASK,
  type Texts,
  textsOf,
  typedIn,
  WORK,
  workOf,
} from './work';

const SCHEDULES = {
  '0 9 * * 1': 'Mondays at 9:00',
  '0 9 * * 1-5': 'Weekdays at 9:00',
  '0 3 * * *': 'Every night at 3:00',
  '0 * * * *': 'Every hour',
  '0 9 1 * *': 'The first of each month',
};

/** The form's texts as they stand, whether they were typed or came from a draft. */
function useTyped(shown: Texts) {
  const within = useRef<HTMLDivElement>(null);
  const [typed, setTyped] = useState(shown);
  useEffect(() => {
    const form = within.current?.querySelector('form');
    if (!form) return;
    const read = () => {
      const data = new FormData(form);
      setTyped(typedIn((name) => String(data.get(name) ?? '').trim()));
    };
    read();
    // After the form has kept the input in its draft, from which each drawing fills it.
    window.addEventListener('input', read);
    return () => window.removeEventListener('input', read);
  }, []);
  return { within, typed };
}

interface Props {
  /** Unset for a new one. */
  name?: string;
  shown: Texts;
  projects: readonly string[];
  act: (field: Fields) => Promise<string>;
}

function SentinelForm({ name, shown, projects, act }: Props) {
  const { within, typed } = useTyped(shown);
  const text = (key: keyof Texts) => ({ name: key, defaultValue: shown[key] });
  const [isTask, isIntake] = [typed.event === TASK, typed.event === INTAKE];
  const isGone = shown.project !== '' && shown.project !== EVERY_PROJECT && !projects.includes(shown.project);
  return (
    <div ref={within} className="card">
      <ActionForm draft={name === undefined ? 'new sentinel' : `sentinel ${name}`} act={act}>
        {name === undefined && (
          <TextField name="name" label="Name" placeholder="weekly-docs" required {...VERBATIM} />
        )}
        <div hidden={!isTask}>
          <LinesField {...text('objective')} label="What the agent is to do" required={isTask} />
        </div>
        {!isTask && (
          <p>
            At each firing: <strong>{workOf(typed.event)}</strong>
          </p>
        )}
        <div className="fields">
          <SelectField {...text('project')} label="Project" required>
            {shown.project === '' && <option value="">Choose one</option>}
            {projects.map((project) => (
              <option key={project} value={project}>
                {project}
              </option>
            ))}
            {isGone && <option value={shown.project}>{shown.project} (not registered)</option>}
            <option value={EVERY_PROJECT} disabled={(isTask || isIntake) && shown.project !== EVERY_PROJECT}>
              Every project
            </option>
          </SelectField>
          <div hidden={!isIntake}>
            <TextField {...text('label')} label="Label of the issues" required={isIntake} {...VERBATIM} />
          </div>
          <div hidden={!isTask && !isIntake}>
            <ProviderField {...text('agent')} label="Agent" placeholder="The project's" />
          </div>
          <div hidden={!isTask && !isIntake}>
            <ProviderField {...text('reviewer')} label="Reviewer" placeholder="The project's" />
          </div>
        </div>
        <div className="fields">
          <TextField
            {...text('cron')}
            {...VERBATIM}
            label="Schedule"
            className="typed-code"
            list="schedules"
            hint="Minute, hour, day, month and weekday (1 is Monday)"
            required
          />
          <TextField
            {...text('tz')}
            {...VERBATIM}
            label="Time zone"
            list="zones"
            placeholder="That of Foundry's machine"
          />
          <Firings cron={typed.cron} tz={typed.tz} />
        </div>
        <More title="Other kinds of work, payload and dry run">
          <SelectField {...text('event')} label="At each firing">
            {[...new Set([...Object.keys(WORK), shown.event])].map((type) => (
              <option key={type} value={type}>
                {workOf(type)}
              </option>
            ))}
          </SelectField>
          <LinesField
            {...text('payload')}
            {...VERBATIM}
            label={isTask || isIntake ? 'More of its payload, as JSON' : 'Payload, as JSON'}
            className="typed-code"
            placeholder={isTask ? '{"max_usd": 2}' : '{}'}
          />
          <BoxField
            name="dry_run"
            defaultChecked={shown.dry_run !== ''}
            label="Dry run: change and spend nothing"
          />
        </More>
        <Suggestions id="schedules" of={Object.entries(SCHEDULES)} />
        <Suggestions id="zones" of={Intl.supportedValuesOf('timeZone').map((zone) => [zone])} />
        <div className="actions">
          <Submit className="primary">{name === undefined ? 'Add the sentinel' : 'Save'}</Submit>
          {name !== undefined && <Link href={sentinelAddress(name)}>Back to {name}</Link>}
        </div>
      </ActionForm>
    </div>
  );
}

const Suggestions = ({ id, of }: { id: string; of: string[][] }) => (
  <datalist id={id}>
    {of.map(([value, label]) => (
      <option key={value} value={value} label={label} />
    ))}
  </datalist>
);

const WithProjects = (props: Omit<Props, 'projects'>) => (
  <div className="form-page">
    <Loaded query={useCall('registryList', {})}>
      {({ projects }) => <SentinelForm {...props} projects={projects.map(({ name }) => name)} />}
    </Loaded>
  </div>
);

export function NewSentinelPage() {
  const [, navigate] = useLocation();
  async function add(field: Fields) {
    const name = field('name');
    await call('sentinelAdd', { name, ...changeOf(typedIn(field)) });
    navigate(sentinelAddress(name));
    return `Added ${name}.`;
  }
  return (
    <Page title="New sentinel" lead="It queues the same work again and again, on a schedule.">
      <WithProjects shown={newTexts(Intl.DateTimeFormat().resolvedOptions().timeZone)} act={add} />
    </Page>
  );
}

export function EditSentinelPage() {
  const name = nameInAddress();
  const [, navigate] = useLocation();
  async function save(field: Fields, shown: Texts) {
    const { sentinel } = await call('sentinelShow', { name });
    const edit = editOf(typedIn(field), shown, sentinel ? textsOf(sentinel) : shown);
    const isChanged = Object.keys(edit).length > 0;
    if (isChanged) await call('sentinelEdit', { ...edit, name });
    navigate(sentinelAddress(name));
    return isChanged ? `Saved ${name}.` : 'Nothing was changed.';
  }
  return (
    <Page title={`Edit ${name}`}>
      <Opened query={useCall('sentinelShow', { name })}>
        {({ sentinel }) =>
          sentinel && (
            <WithProjects
              name={name}
              shown={textsOf(sentinel)}
              act={(field) => save(field, textsOf(sentinel))}
            />
          )
        }
      </Opened>
    </Page>
  );
}
