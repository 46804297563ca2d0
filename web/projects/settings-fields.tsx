import { DEFAULT_AGENT } from '#domain/registry/given';
import { DEFAULT_TIMEOUT_SECS, mostFollowUps, STACKS, UPDATE_POLICIES } from '#domain/registry/project';
import { didYouMean } from '#domain/text';
import { call } from '../api/calls';
import { BoxField, LinesField, More, ProviderField, SelectField, TextField, VERBATIM } from '../parts/form';
import type { Setting, Texts } from './settings';
import './projects.css';

export const LANDINGS: Record<string, string> = {
  trunk: 'On trunk',
  branch: 'On a pushed branch',
  'pull-request': 'In a pull request',
};

/** The API takes any word for a project's agent, and runs the default for one that it does not know. */
export async function checkAgent(agent: string | undefined): Promise<void> {
  if (!agent || agent === DEFAULT_AGENT) return;
  const { names } = await call('listProviders', {});
  if (!names.includes(agent))
    throw new Error(
      `There is no agent "${agent}"${didYouMean(agent, names)}; use one of ${names.join(', ')}`,
    );
}

/** A value that was written by hand stays a choice, so that saving the form does not change it. */
const optionsOf = (choices: readonly string[], chosen: string, labels: Record<string, string> = {}) =>
  [...new Set([...choices, chosen])].map((choice) => (
    <option key={choice} value={choice}>
      {labels[choice] ?? (choice || 'Not set')}
    </option>
  ));

interface Props {
  texts: Texts;
  /** The file on trunk whose checks come before these. */
  ownChecks?: string;
  /** Ignored files that were found in the checkout. */
  ignored?: readonly string[];
  isNew?: boolean;
}

export function SettingsFields({ texts, ownChecks, ignored = [], isNew }: Props) {
  const text = (name: Setting) => ({ name, defaultValue: texts[name], ...VERBATIM });
  const code = (name: Setting) => ({ ...text(name), className: 'typed-code' });
  const box = (name: Setting) => ({ name, defaultChecked: texts[name] !== '' });
  const number = (name: Setting, step: 1 | 'any' = 1) => ({ ...text(name), type: 'number', min: 0, step });
  const choice = (name: Setting) => ({ name, defaultValue: texts[name] });
  return (
    <>
      <LinesField
        {...code('checks')}
        label="Checks"
        placeholder="test: npm test"
        hint={
          ownChecks
            ? `Not used while ${ownChecks} defines the checks.`
            : 'One a line, as name: command. Work lands only if they pass.'
        }
      />
      <LinesField
        {...code('setup')}
        label="Setup"
        hint="Commands that ready a fresh workspace, one a line."
      />
      <div className="fields">
        <ProviderField {...text('agent')} label="Agent" required />
        <ProviderField {...text('reviewer')} label="Reviewer" placeholder="The same as the agent" />
        <SelectField {...choice('landing')} label="Where work lands">
          {optionsOf(Object.keys(LANDINGS), texts.landing, LANDINGS)}
        </SelectField>
      </div>
      <BoxField {...box('sandbox')} label="Run its agents and checks in a sandbox" />
      <BoxField {...box('approval')} label="Wait for my approval before work lands" />
      <BoxField {...box('push')} label="Fetch trunk from origin, and push what lands" />
      <div>
        <More title="Limits">
          <div className="fields">
            <TextField {...number('max_usd', 'any')} label="Dollars for each task" placeholder="No limit" />
            <TextField {...number('max_tokens')} label="Tokens for each task" placeholder="No limit" />
            <TextField
              {...number('timeout_secs')}
              label="Seconds for an agent's session"
              placeholder={String(DEFAULT_TIMEOUT_SECS)}
            />
            <TextField
              {...number('follow_ups')}
              label="Follow-ups to a pull request"
              max={100}
              required={!isNew}
              placeholder={String(mostFollowUps({}))}
            />
          </div>
        </More>
        <More title="What the sandbox may also reach">
          <div className="fields">
            <LinesField {...code('hosts')} label="Hosts" hint="One a line, such as *.example.com" />
            <LinesField {...code('ports')} label="Ports" hint="Of the worker's machine, such as 5432" />
            <LinesField {...code('read')} label="Paths to read" hint="From / or ~/" />
            <LinesField {...code('write')} label="Paths to write" hint="From / or ~/" />
          </div>
        </More>
        <More title="Workspaces and workers">
          <div className="fields">
            <LinesField
              {...code('copy')}
              label="Ignored files to copy in"
              hint={`Agents can read them.${ignored.length > 0 ? ` Found: ${ignored.join(', ')}` : ''}`}
            />
            <LinesField
              {...code('setup_inputs')}
              label="Files that setup depends on"
              hint="While they are unchanged, it is not run again. Other setup commands empty this list, unless you change it too."
            />
            <LinesField
              {...code('labels')}
              label="Worker labels"
              hint="Only a worker with all of them runs it."
            />
          </div>
        </More>
        <More title="Scheduled maintenance">
          <BoxField {...box('maintain')} label="Update dependencies" />
          <BoxField {...box('audit')} label="Scan dependencies" />
          <BoxField {...box('iterate')} label="Propose improvements" />
          <BoxField {...box('release')} label="Release security fixes" />
          <div className="fields">
            <SelectField {...choice('update_policy')} label="Largest update">
              {optionsOf(UPDATE_POLICIES, texts.update_policy)}
            </SelectField>
            <TextField {...code('install_command')} label="Command that installs it afterwards" />
            <TextField {...text('install_brew')} label="Or its Homebrew formula" />
            <TextField
              {...text('installs_skill')}
              label="Install its skill"
              hint="true, false or a command"
            />
            {!isNew && <TextField name="skip" defaultValue={texts.skip} label="Skip it, for this reason" />}
          </div>
        </More>
        <More title="Stack, GitHub and notes">
          <div className="fields">
            <SelectField {...choice('stack')} label="Stack">
              {optionsOf(STACKS, texts.stack)}
            </SelectField>
            <TextField
              {...text('repo')}
              label="Repository"
              placeholder="owner/name"
              required={!isNew && !!texts.repo}
            />
            <TextField {...text('github_api')} label="GitHub's API" hint="For an Enterprise server" />
          </div>
          <LinesField name="notes" defaultValue={texts.notes} label="Notes" />
        </More>
      </div>
    </>
  );
}
