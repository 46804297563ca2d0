import { Link, useLocation } from 'wouter';
import type { Project } from '#proto/foundry';
import { call, useCall } from '../api/calls';
import { nameInAddress } from '../parts/address';
import { ActionForm, type Fields, Submit, TextField, VERBATIM } from '../parts/form';
import { Page } from '../parts/layout';
import { Opened } from '../parts/opened';
import { projectAddress } from './address';
import { changesIn, editOf, settingsOf, textsOf } from './settings';
import { checkAgent, SettingsFields } from './settings-fields';

function EditForm({ project }: { project: Project }) {
  const { name } = project;
  const [, navigate] = useLocation();
  const source = useCall('listGates', { project: name }).data?.source;
  const shown = textsOf(settingsOf(project));
  async function save(field: Fields) {
    const changes = changesIn(field, shown);
    await checkAgent(changes.agent);
    // This refuses what is no repository, and finds the top of one that is.
    if (changes.path) changes.path = (await call('proposeProject', { path: changes.path })).project?.path;
    const now = (await call('registryShow', { name })).project ?? project;
    const isChanged = Object.keys(changes).length > 0;
    if (isChanged) await call('registryEdit', editOf(changes, shown, settingsOf(now)));
    navigate(projectAddress(name));
    return isChanged ? `Saved ${name}.` : 'Nothing was changed.';
  }
  return (
    <div className="card">
      <ActionForm draft={`project ${name}`} act={save}>
        <TextField name="path" label="Path" defaultValue={shown.path} required {...VERBATIM} />
        <div className="fields">
          <TextField name="branch" label="Trunk" defaultValue={shown.branch} required {...VERBATIM} />
        </div>
        <SettingsFields texts={shown} ownChecks={source === 'registry' ? undefined : source} />
        <div className="actions">
          <Submit className="primary">Save</Submit>
          <Link href={projectAddress(name)}>Back to {name}</Link>
        </div>
      </ActionForm>
    </div>
  );
}

export function EditProjectPage() {
  const name = nameInAddress();
  return (
    <Page title={`Edit ${name}`}>
      <div className="form-page">
        <Opened query={useCall('registryShow', { name })}>
          {({ project }) => project && <EditForm project={project} />}
        </Opened>
      </div>
    </Page>
  );
}
