import { type ReactNode, useState } from 'react';
import {
  ALL_PROJECTS,
  type Definition,
  evidenceFields,
  newEvidenceField,
  optionalField,
  placeField,
  valuesOf,
} from '#domain/campaigns/form';
import { useCall } from '../api/calls';
import { readDraft } from '../api/drafts';
import { BoxField, LinesField, ProviderField, TextField } from '../parts/form';
import { Section } from '../parts/layout';

interface Props {
  definition: Definition;
  draft: string;
}

const EVIDENCE = {
  gate: { label: 'Gate', add: 'Add a gate', hint: 'A command that must pass on trunk, such as npm test.' },
  review: { label: 'Review statement', add: 'Add a statement', hint: 'An agent judges whether it is true.' },
};

function EvidenceFields({ kind, definition, draft }: Props & { kind: keyof typeof EVIDENCE }) {
  const values = valuesOf(definition);
  const projects = useCall('registryList', {}).data?.projects.map(({ name }) => name) ?? [];
  const known = evidenceFields(definition).filter(({ evidence }) => evidence.kind === kind);
  const [added, setAdded] = useState(() => {
    const typed = Object.keys(readDraft<object>(draft) ?? {});
    const places = typed.map((field) => Number(field.split(' ').at(-1)));
    const used = places.filter((place) => typed.includes(newEvidenceField(kind, place)));
    return Math.max(known.length === 0 ? 1 : 0, ...used.map((place) => place + 1));
  });
  const fields = [
    ...known.map(({ field, evidence }) => ({
      field,
      needs: evidence.kind === 'gate' && evidence.artifacts?.join(', '),
    })),
    ...Array.from({ length: added }, (_none, place) => ({ field: newEvidenceField(kind, place), needs: '' })),
  ];
  const { label, add, hint } = EVIDENCE[kind];
  return (
    <>
      {fields.map(({ field, needs }, place) => (
        <div key={field}>
          <LinesField
            name={field}
            rows={1}
            label={`${label} ${place + 1}`}
            hint={needs ? `It also needs ${needs}.` : place === 0 && hint}
            defaultValue={values[field]}
            {...(kind === 'gate' && { className: 'command', autoCapitalize: 'none', spellCheck: false })}
          />
          {kind === 'gate' && (
            <div className="actions">
              <BoxField
                name={optionalField(field)}
                label={`Gate ${place + 1} is optional`}
                defaultChecked={Boolean(values[optionalField(field)])}
              />
              <select
                name={placeField(field)}
                aria-label={`Where gate ${place + 1} runs`}
                defaultValue={values[placeField(field)]}
              >
                <option value="">In the campaign's project</option>
                <option value={ALL_PROJECTS}>Over all its projects</option>
                {[...new Set([values[placeField(field)] ?? ALL_PROJECTS, ...projects])]
                  .filter((name) => name !== ALL_PROJECTS)
                  .map((name) => (
                    <option key={name} value={name}>
                      In {name}
                    </option>
                  ))}
              </select>
            </div>
          )}
        </div>
      ))}
      <div className="actions">
        <button type="button" onClick={() => setAdded(added + 1)}>
          {add}
        </button>
      </div>
    </>
  );
}

const Group = ({ title, note, children }: { title: string; note?: string; children: ReactNode }) => (
  <Section title={title} note={note}>
    <div className="card">{children}</div>
  </Section>
);

/** `children` are the fields that name the campaign. */
export function DefinitionFields({ children, ...props }: Props & { children?: ReactNode }) {
  const values = valuesOf(props.definition);
  const field = (name: string) => ({ name, defaultValue: values[name] });
  const count = { type: 'number', min: 1, step: 1 };
  const usual = props.definition.agent_provider || "The project's";
  return (
    <>
      <Group title="What it is for">
        {children}
        <LinesField
          {...field('mission')}
          label="Mission"
          hint="The outcome that you want, not a list of steps. Each cycle derives one task from it."
          required
        />
        <TextField {...field('authorized_by')} label="Owner" hint="Who answers for it." required />
      </Group>
      <Group title="Done when" note="Clear one to remove it">
        <EvidenceFields kind="gate" {...props} />
        <EvidenceFields kind="review" {...props} />
      </Group>
      <Group title="Budget" note="It stops and asks you at any of these">
        <div className="fields amounts">
          <TextField {...field('max_cycles')} {...count} label="Cycles" placeholder="20" />
          <TextField
            {...field('max_usd')}
            type="number"
            min={0.01}
            step="any"
            label="Dollars"
            placeholder="No limit"
          />
          <TextField {...field('max_tokens')} {...count} label="Tokens" placeholder="No limit" />
          <TextField {...field('max_stalled_cycles')} {...count} label="Stalled in a row" placeholder="3" />
        </div>
      </Group>
      <Group title="Plans" note="With any of these, it plans several steps ahead">
        <LinesField
          {...field('projects')}
          rows={1}
          label="Other projects"
          hint="Those that it may also change, one a line."
          autoCapitalize="none"
        />
        <div className="fields amounts">
          <TextField {...field('max_parallel')} {...count} label="At once" placeholder="1" />
        </div>
        <BoxField
          name="approve_plans"
          label="Wait for my approval of each plan"
          defaultChecked={Boolean(values.approve_plans)}
        />
      </Group>
      <Group title="Guidance">
        <LinesField
          {...field('escalation')}
          label="Escalation rules"
          hint="Other reasons to stop and ask you, one a line."
        />
        <LinesField
          {...field('context_paths')}
          label="Context"
          hint="Files in the repository to read before each cycle, one a line."
          autoCapitalize="none"
        />
      </Group>
      <Group title="Agents">
        <div className="fields">
          <ProviderField {...field('formation')} label="Chooses each step" placeholder={usual} />
          <ProviderField {...field('execution')} label="Writes the code" placeholder={usual} />
          <ProviderField {...field('review')} label="Reviews it" placeholder="The usual reviewer" />
        </div>
      </Group>
    </>
  );
}
