import { useQuery } from '@tanstack/react-query';
import type { FormEvent } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';
import { usesGradleWrapper } from '#domain/registry/given';
import type { ProposeProjectResponse } from '#proto/extensions';
import type { RegistryAddRequest } from '#proto/foundry';
import { call, useCall } from '../api/calls';
import { ActionForm, type Fields, Submit, TextField, VERBATIM } from '../parts/form';
import { Facts, Page, Section } from '../parts/layout';
import { Loaded } from '../parts/states';
import { Sentence } from '../parts/text';
import { projectAddress } from './address';
import { changesIn, givenIn, textsOf } from './settings';
import { checkAgent, SettingsFields } from './settings-fields';
import { startValidation } from './validation';

type Proposal = ProposeProjectResponse & { project: RegistryAddRequest };

function warningsOf({ project, own_checks, warnings, ignored_files }: Proposal): string[] {
  const checks = [...own_checks, ...project.checks];
  return [
    checks.length === 0 && 'No check was found, and no task runs without one. Write one below.',
    ...warnings,
    usesGradleWrapper(checks) &&
      "Gradle's wrapper downloads from GitHub. Let the sandbox reach `github.com` and `*.githubusercontent.com`.",
    ignored_files.length > 0 &&
      `Workspaces lack ignored files. If the checks need ${ignored_files.join(', ')}, and agents may read that, have it copied in, under Workspaces and workers.`,
  ].flatMap((line) => line || []);
}

function Detected(proposal: Proposal) {
  const { project, own_checks, has_origin } = proposal;
  const warnings = warningsOf(proposal);
  const same = useCall('registryList', {}).data?.projects.find(({ path }) => path === project.path);
  return (
    <Section title="Detected">
      <div className="card">
        <Facts
          of={{
            Checkout: <code>{project.path}</code>,
            Trunk: project.branch,
            Stack: project.stack,
            Origin: has_origin ? project.repo || 'yes' : 'none',
            'Its own checks':
              own_checks.length > 0 &&
              own_checks.map(({ name, command }) => (
                <div key={name}>
                  {name}: <code>{command}</code>
                </div>
              )),
          }}
        />
        {same && (
          <p className="banner findings">
            It is registered already, as <Link href={projectAddress(same.name)}>{same.name}</Link>.
          </p>
        )}
        {warnings.length > 0 && (
          <p className="banner findings">
            <Sentence text={warnings.join('\n')} />
          </p>
        )}
      </div>
    </Section>
  );
}

function Registration({ project, own_checks, ignored_files }: Proposal) {
  const [, navigate] = useLocation();
  const shown = textsOf(project);
  async function add(field: Fields) {
    const { path: _path, branch: _branch, ...changes } = changesIn(field, shown);
    const given = givenIn(changes, shown, project);
    await checkAgent(given.agent);
    const name = field('name');
    // The inputs of one setup say nothing about another.
    const setup_inputs = given.setup ? [] : project.setup_inputs;
    await call('registryAdd', { ...project, setup_inputs, ...given, name });
    const validates = field('action') === 'validate';
    // It is registered by now, so the form must not stay as if it had been refused.
    const refusal = validates && (await startValidation(name).then(() => '', String));
    navigate(projectAddress(name));
    return refusal ? `Added ${name}, but could not validate it. ${refusal}` : `Added ${name}.`;
  }
  return (
    <Section title="Settings">
      <div className="card">
        <ActionForm draft={`new project ${project.path} ${project.branch}`} act={add}>
          <TextField name="name" label="Name" defaultValue={project.name} required {...VERBATIM} />
          <SettingsFields
            texts={shown}
            ownChecks={own_checks.length > 0 ? 'the repository' : undefined}
            ignored={ignored_files}
            isNew
          />
          <div className="actions">
            <Submit action="validate" className="primary">
              Add and validate
            </Submit>
            <Submit>Add only</Submit>
            <span className="muted">A validation runs setup and the checks on trunk, with no agent.</span>
          </div>
        </ActionForm>
      </div>
    </Section>
  );
}

/** The path is kept in the address, so that Back and a reload lead to the same proposal and its draft. */
export function NewProjectPage() {
  const [search, setSearch] = useSearchParams();
  const asked = { path: search.get('path') ?? '', branch: search.get('branch') ?? '' };
  // Detection reads the whole tree, so it is not repeated at each event.
  const proposal = useQuery({
    queryKey: ['proposeProject', asked],
    queryFn: () => call('proposeProject', asked),
    enabled: asked.path !== '',
    staleTime: 'static',
    refetchInterval: false,
    gcTime: 0,
  });
  function detect(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    const [path, branch] = [String(data.get('path')).trim(), String(data.get('branch')).trim()];
    if (path === asked.path && branch === asked.branch) void proposal.refetch();
    else setSearch({ path, ...(branch && { branch }) });
  }
  return (
    <Page
      title="Add a project"
      lead="Foundry reads the repository and proposes its checks. Nothing is run yet."
    >
      <div className="stack form-page">
        <form key={search.toString()} className="card" onSubmit={detect}>
          <TextField
            name="path"
            label="Path"
            hint="A git checkout on the machine where Foundry runs."
            placeholder="~/src/myapp"
            defaultValue={asked.path}
            required
            {...VERBATIM}
          />
          <div className="fields">
            <TextField
              name="branch"
              label="Trunk"
              placeholder="Detected if empty"
              defaultValue={asked.branch}
              {...VERBATIM}
            />
          </div>
          <div className="actions">
            <button type="submit" className={proposal.data ? undefined : 'primary'}>
              Detect
            </button>
          </div>
        </form>
        {asked.path && (
          <Loaded query={proposal}>
            {({ project, ...found }) =>
              project && (
                <>
                  <Detected {...found} project={project} />
                  <Registration key={JSON.stringify(project)} {...found} project={project} />
                </>
              )
            }
          </Loaded>
        )}
      </div>
    </Page>
  );
}
