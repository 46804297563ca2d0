import { useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { type Definition, withValues } from '#domain/campaigns/form';
import type { CampaignDetail } from '#proto/foundry';
import { call, useCall } from '../api/calls';
import { ActionForm, type Fields, SelectField, Submit, TextField } from '../parts/form';
import { Page } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { DefinitionFields } from './definition-fields';
import { advance } from './escalation-card';

const NEW_DRAFT = 'new campaign';
const addressOf = (name: string) => `/campaigns/${encodeURIComponent(name)}`;
const valuesIn = (data: FormData) =>
  Object.fromEntries([...data].map(([name, value]) => [name, String(value)]));

async function create(field: Fields, data: FormData) {
  const name = field('name');
  await call('addCampaign', { definition_json: JSON.stringify(withValues({}, valuesIn(data))) });
  navigate(addressOf(name));
  if (field('action') !== 'start') return `Created ${name}. Nothing runs until you start it.`;
  // It is stored by now, so the form is done with even if this fails.
  return advance(name).then(
    () => `Started ${name}.`,
    ({ message }: Error) => `Created ${name}, but it did not start: ${message}`,
  );
}

function NewCampaignForm({ projects }: { projects: string[] }) {
  const [search] = useSearchParams();
  const chosen = search.get('project') ?? (projects.length === 1 ? projects[0] : '');
  return (
    <div className="campaign-form">
      <ActionForm draft={NEW_DRAFT} act={create}>
        <DefinitionFields definition={{}} draft={NEW_DRAFT}>
          <div className="fields">
            <TextField name="name" label="Name" autoCapitalize="none" autoComplete="off" required />
            <SelectField name="project" label="Project" defaultValue={chosen} required>
              <option value="">Choose one</option>
              {projects.map((name) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </SelectField>
          </div>
        </DefinitionFields>
        <div className="actions">
          <Submit>Create</Submit>
          <Submit className="primary" action="start">
            Create and start
          </Submit>
        </div>
      </ActionForm>
    </div>
  );
}

export const NewCampaignPage = () => (
  <Page title="New campaign" lead="It works toward a mission within a budget.">
    <Loaded query={useCall('registryList', {})}>
      {({ projects }) =>
        projects.length > 0 ? (
          <NewCampaignForm projects={projects.map(({ name }) => name)} />
        ) : (
          <Empty>
            A campaign needs a project. <Link href="/new/project">Add one</Link>.
          </Empty>
        )
      }
    </Loaded>
  </Page>
);

function EditForm({ campaign: { name, project, definition_json } }: { campaign: CampaignDetail }) {
  // The fields keep the definition that they were drawn from, whatever has been read since.
  const [based_on, setBasedOn] = useState(definition_json);
  const definition: Definition = JSON.parse(based_on);
  const draft = `edit campaign ${name}`;
  async function save(field: Fields, data: FormData) {
    const revised = JSON.stringify(withValues(definition, { ...valuesIn(data), name, project }));
    const reason = field('reason') || 'edited in the dashboard';
    try {
      await call('reviseCampaign', { name, definition_json: revised, based_on, reason });
    } catch (refusal) {
      // If it has changed, the form is drawn again from the present one, with what was typed on top.
      setBasedOn((await call('getCampaign', { name })).campaign?.definition_json ?? based_on);
      throw refusal;
    }
    navigate(addressOf(name));
    return `Saved ${name}.`;
  }
  return (
    <div className="campaign-form">
      <ActionForm key={based_on} draft={draft} act={save}>
        <DefinitionFields definition={definition} draft={draft} />
        <TextField name="reason" label="Why you change it" hint="Optional. Later agents are told." />
        <div className="actions">
          <Submit className="primary">Save</Submit>
          <Link href={addressOf(name)}>Back to the campaign</Link>
        </div>
      </ActionForm>
    </div>
  );
}

export function EditCampaignPage({ name }: { name: string }) {
  const query = useCall('getCampaign', { name });
  // What another page has read may be old, and a form that began from it would be refused.
  const fresh = { ...query, data: query.isFetchedAfterMount ? query.data : undefined };
  return (
    <Page title={`Edit ${name}`} lead={query.data?.campaign?.project}>
      <Loaded query={fresh}>{({ campaign }) => campaign && <EditForm campaign={campaign} />}</Loaded>
    </Page>
  );
}
