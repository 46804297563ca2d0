import { useEffect, useRef, useState } from 'react';
import { useSearchParams } from 'wouter';
import { type RequestOf, useCall } from '../api/calls';
import { SelectField, TextField } from '../parts/form';
import { zone } from './zone';

const TYPING_PAUSE_MS = 150;
const NARROWING = ['project', 'state', 'source', 'from', 'to'];

export const UNDER_WAY = ['running', 'submitted', 'queued', 'held'];

const STATE_CHOICES = {
  [UNDER_WAY.join()]: 'Under way',
  running: 'Running',
  'submitted,queued,held': 'Waiting',
  held: 'Held',
  'needs_decision,preserved,failed': 'Open',
  needs_decision: 'Needs a decision',
  preserved: 'Preserved',
  failed: 'Failed',
  landed: 'Landed',
  cancelled: 'Cancelled',
};

/** A day in the reader's zone. Anything else is passed on, for the API to read or to refuse. */
function timeOn(day: string, time: string): string {
  const local = new Date(`${day}T${time}`);
  return /^\d{4}-\d\d-\d\d$/.test(day) && !Number.isNaN(local.getTime()) ? local.toISOString() : day;
}

/** The request that the address stands for. */
export function filterIn(address: URLSearchParams): RequestOf<'listWorkItems'> {
  const value = (name: string) => address.get(name) ?? '';
  const [source_kind, ...ref] = value('source').split(':');
  return {
    text: value('q'),
    project: value('project'),
    states: value('state').split(',').filter(Boolean),
    source_kind,
    source_ref: ref.join(':'),
    since: timeOn(value('from'), '00:00:00'),
    until: timeOn(value('to'), '23:59:59.999'),
    one_for_each_lineage: true,
    without_routine: !address.has('routine'),
    page_token: value('page'),
  };
}

export const isFiltered = (address: URLSearchParams) => ['q', ...NARROWING].some((name) => address.get(name));

/** Changes one filter, and goes back to the first page. Back then undoes a whole search, and not a letter of it. */
function useFilter(name: string, isTyped = false) {
  const [address, setAddress] = useSearchParams();
  const set = (value: string) => {
    const next = new URLSearchParams(window.location.search);
    const replace = isTyped && next.has(name) && !next.has('page');
    next.delete('page');
    if (value) next.set(name, value);
    else next.delete(name);
    setAddress(next, { replace });
  };
  return [address.get(name) ?? '', set] as const;
}

function Words() {
  const [words, setWords] = useFilter('q', true);
  const field = useRef<HTMLInputElement>(null);
  const pause = useRef<number>(undefined);
  useEffect(() => {
    if (field.current && pause.current === undefined && field.current.value.trim() !== words)
      field.current.value = words;
  }, [words]);
  useEffect(() => () => clearTimeout(pause.current), []);
  function searchSoon(typed: string) {
    clearTimeout(pause.current);
    pause.current = window.setTimeout(() => {
      pause.current = undefined;
      if (typed !== (new URLSearchParams(window.location.search).get('q') ?? '')) setWords(typed);
    }, TYPING_PAUSE_MS);
  }
  return (
    <input
      ref={field}
      type="search"
      aria-label="Search"
      placeholder="Search all work"
      defaultValue={words}
      onChange={({ target }) => searchSoon(target.value.trim())}
    />
  );
}

interface ChoiceProps {
  name: string;
  label: string;
  choices: [value: string, words: string][];
}

/** What the address names is offered too, since history holds projects and campaigns that are gone. */
function Choice({ name, label, choices }: ChoiceProps) {
  const [chosen, choose] = useFilter(name);
  return (
    <SelectField label={label} value={chosen} onChange={({ target }) => choose(target.value)}>
      {[...new Map([['', 'Any'], ...choices])].map(([value, words]) => (
        <option key={value} value={value}>
          {words}
        </option>
      ))}
      {chosen && !choices.some(([value]) => value === chosen) && <option>{chosen}</option>}
    </SelectField>
  );
}

function Day({ name, label }: { name: string; label: string }) {
  const [day, setDay] = useFilter(name, true);
  return (
    <TextField
      label={label}
      type="date"
      max="9999-12-31"
      value={day}
      onChange={({ target }) => setDay(target.value)}
    />
  );
}

function Narrowing() {
  const projects = useCall('registryList', {}).data?.projects ?? [];
  const campaigns = useCall('listCampaigns', {}).data?.campaigns ?? [];
  const sentinels = useCall('sentinelList', {}).data?.sentinels ?? [];
  const [routine, setRoutine] = useFilter('routine');
  const sources = (kind: string, all: { name: string }[]): ChoiceProps['choices'] =>
    all.map(({ name }) => [`${kind}:${name}`, `${name} (${kind})`]);
  return (
    <div className="filters">
      <Choice name="project" label="In project" choices={projects.map(({ name }) => [name, name])} />
      <Choice name="state" label="State" choices={Object.entries(STATE_CHOICES)} />
      <Choice
        name="source"
        label="Source"
        choices={[...sources('campaign', campaigns), ...sources('sentinel', sentinels)]}
      />
      <Day name="from" label="From" />
      <Day name="to" label="To" />
      <p className="muted">Days on which work ended, in {zone()}.</p>
      <label className="box">
        <input
          type="checkbox"
          checked={routine !== ''}
          onChange={({ target }) => setRoutine(target.checked ? 'shown' : '')}
        />
        Also finished validations and the like
      </label>
    </div>
  );
}

export function Filters() {
  const [address] = useSearchParams();
  const set = [...NARROWING, 'routine'].filter((name) => address.get(name)).length;
  const [isOpen, setOpen] = useState(set > 0);
  return (
    <search className="search">
      <div className="actions">
        <Words />
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Filters{set > 0 && ` (${set})`}
        </button>
      </div>
      {isOpen && <Narrowing />}
    </search>
  );
}
