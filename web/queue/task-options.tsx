import { useQuery } from '@tanstack/react-query';
import { useEffect, useId, useRef, useState } from 'react';
import { EFFORTS } from '#domain/agents/provider';
import { MAX_INPUT_BYTES } from '#domain/limits';
import type { projectState } from '#domain/memory/state';
import { HIGHEST_PRIORITY } from '#domain/tasks/limits';
import { oneLine } from '#domain/text';
import { useAction } from '../api/actions';
import { call, useCall } from '../api/calls';
import { BoxField, ProviderField, SelectField, TextField } from '../parts/form';
import { titleOf } from '../work-items/item-link';
import { FileButton } from './attachments';
import { UNDER_WAY } from './filters';
import { zone } from './zone';

const AS_TYPED = { autoCapitalize: 'none', autoComplete: 'off', spellCheck: false };
const MOST_SUGGESTED = 50;

interface SuggestingProps {
  name: string;
  label: string;
  hint: string;
  suggestions: { id: string; words: string }[] | undefined;
}

function IdField({ suggestions, ...rest }: SuggestingProps) {
  const list = useId();
  return (
    <>
      <TextField list={list} {...AS_TYPED} {...rest} />
      <datalist id={list}>
        {suggestions?.map(({ id, words }) => (
          <option key={id} value={id} label={words} />
        ))}
      </datalist>
    </>
  );
}

/** Only suggestions: a project whose memory has another key than its name gets none. */
function useOpenLoops(project_key: string, enabled: boolean) {
  return useQuery({
    queryKey: ['open loops', project_key],
    enabled: enabled && project_key !== '',
    async queryFn() {
      const request = { call: 'get_project_state', arguments_json: JSON.stringify({ project_key }) };
      const state: ReturnType<typeof projectState> = JSON.parse(
        (await call('callMemory', request)).result_json,
      );
      return state.open_loops.map(({ id, description }) => ({ id, words: oneLine(description, 100) }));
    },
  }).data;
}

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_INPUT_BYTES) throw new Error(`${file.name} is over 1 MiB; attach it instead`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[bytes.subarray(0, 2).join()] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text; save it as that, or attach it instead`);
  }
}

const isSet = (control: HTMLInputElement) =>
  control.type === 'checkbox' ? control.checked : control.value !== '';

/** The options that most tasks leave alone. Folded away, it still says how many are set. */
export function MoreOptions({ project, describe }: { project: string; describe(text: string): void }) {
  const details = useRef<HTMLDetailsElement>(null);
  const [isOpen, setOpen] = useState(false);
  const [set, setSet] = useState(0);
  const count = () =>
    setSet([...(details.current?.querySelectorAll<HTMLInputElement>('[name]') ?? [])].filter(isSet).length);
  // After every drawing, since a draft may have been restored.
  useEffect(count);
  useEffect(() => details.current?.closest('form')?.addEventListener('reset', () => setSet(0)), []);
  const loops = useOpenLoops(project, isOpen);
  const underWay = useCall(
    'listWorkItems',
    { project, states: UNDER_WAY, page_size: MOST_SUGGESTED },
    isOpen,
  );
  const read = useAction(async (file: File) => {
    describe(await textOf(file));
    return `Added ${file.name} to the description.`;
  });
  return (
    <details
      ref={details}
      className="more-options"
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
      onChange={count}
      // The browser cannot point at a wrong field that is folded away.
      onInvalid={({ currentTarget }) => currentTarget.setAttribute('open', '')}
    >
      <summary>More options{set > 0 && ` (${set} set)`}</summary>
      <div className="fields">
        <TextField
          name="each"
          label="Several projects"
          hint="Instead of the one above: names with commas, or all"
          {...AS_TYPED}
        />
        <ProviderField name="agent" label="Agent" placeholder="The project's" />
        <ProviderField name="reviewer" label="Reviewer" placeholder="The project's" />
        <TextField name="model" label="Model" placeholder="The agent's" {...AS_TYPED} />
        <SelectField name="effort" label="Effort">
          <option value="">The agent's</option>
          {EFFORTS.map((effort) => (
            <option key={effort}>{effort}</option>
          ))}
        </SelectField>
        <TextField name="max-usd" label="Dollar limit" type="number" min={0.000001} step="any" />
        <TextField name="max-tokens" label="Token limit" type="number" min={1} />
        <TextField name="issue" label="GitHub issue" hint="Its number" type="number" min={1} max={2 ** 31} />
        <IdField name="loop" label="Open loop" hint="From the project's memory" suggestions={loops} />
        <TextField
          name="priority"
          label="Priority"
          hint="The higher starts first"
          placeholder="0"
          type="number"
          min={-HIGHEST_PRIORITY}
          max={HIGHEST_PRIORITY}
        />
        <IdField
          name="after"
          label="Depends on"
          hint="Ids or links of other items"
          suggestions={underWay.data?.items.map((item) => ({ id: item.id, words: titleOf(item) }))}
        />
        <TextField
          name="not-before"
          label="Not before"
          hint={`In ${zone()}`}
          type="datetime-local"
          max="9999-12-31T23:59"
        />
        <TextField name="onto" label="Land on" hint="A local branch, instead of trunk" {...AS_TYPED} />
        <TextField
          name="base"
          label="Carry on from"
          hint="A branch, a commit or bundle:<path>"
          {...AS_TYPED}
        />
        <TextField name="labels" label="Worker labels" hint="With commas between them" {...AS_TYPED} />
        <TextField name="origin" label="Origin" hint="A note of who or what asked" />
        <TextField
          name="idempotency-key"
          label="Idempotency key"
          hint="Tasks with one key count as one"
          {...AS_TYPED}
        />
      </div>
      <div className="actions">
        <FileButton name="file" onPick={([file]) => file && read.run(file)}>
          Read the description from a file
        </FileButton>
        <BoxField name="throttle" label="Dry run" />
        <BoxField name="wait" label="Open it once queued" />
      </div>
    </details>
  );
}
