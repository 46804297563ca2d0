// A project's settings as the texts of its form, and the way back to a request.

import { clearingFlags, parseCheck } from '#domain/registry/given';
import { ACTIONS } from '#domain/registry/project';
import type { Gate, Project, RegistryAddRequest, SandboxAccess } from '#proto/foundry';
import type { RequestOf } from '../api/calls';
import { type Fields, linesIn } from '../parts/form';

const WORDS = [
  'path',
  'branch',
  'agent',
  'reviewer',
  'landing',
  'stack',
  'repo',
  'github_api',
  'notes',
  'skip',
  'update_policy',
  'install_command',
  'install_brew',
  'installs_skill',
] as const;
const NUMBERS = ['max_usd', 'max_tokens', 'timeout_secs', 'follow_ups'] as const;
const LISTS = ['setup', 'setup_inputs', 'copy', 'labels'] as const;
const SWITCHES = [...ACTIONS, 'sandbox'] as const;
const ACCESS = ['hosts', 'ports', 'read', 'write'] as const;
const ALL = [...WORDS, ...NUMBERS, ...LISTS, ...SWITCHES, ...ACCESS, 'checks', 'approval'] as const;

export type Setting = (typeof ALL)[number];
export type Texts = Record<Setting, string>;
export type Settings = RegistryAddRequest & { skip?: string };

/** What a ticked box sends. */
const ON = 'on';
/** A field holds one entry on each line, so this stands for a line end within an entry. */
const LINE_END = ' ⏎ ';

const asLine = (entry: string) => entry.replaceAll('\n', LINE_END).trim();
const entriesIn = (text: string) => linesIn(text).map((line) => line.replaceAll(LINE_END, '\n'));
const each = <Key extends string, Value>(keys: readonly Key[], of: (key: Key) => Value) =>
  Object.fromEntries(keys.map((key) => [key, of(key)])) as Record<Key, Value>;

export const settingsOf = (project: Project): Settings => ({
  ...project,
  reviewer: project.reviewer ?? '',
  sandbox: project.sandboxed,
  installs_skill:
    project.installs_skill_command ||
    (project.installs_skill_default ? 'true' : project.installs_skill_explicitly_disabled ? 'false' : ''),
});

export const textsOf = (settings: Settings): Texts => ({
  ...each(WORDS, (key) => settings[key]?.trim() ?? ''),
  ...each(NUMBERS, (key) =>
    String((key === 'follow_ups' ? settings[key] : settings[key] || undefined) ?? ''),
  ),
  ...each(LISTS, (key) => settings[key].map(asLine).join('\n')),
  ...each(SWITCHES, (key) => (settings[key] ? ON : '')),
  ...each(ACCESS, (key) => settings.sandbox_access?.[key].join('\n') ?? ''),
  landing: settings.landing || 'trunk',
  approval: settings.approval === 'required' ? ON : '',
  checks: settings.checks.map(({ name, command }) => asLine(`${name}: ${command}`)).join('\n'),
});

/** The fields whose text is no longer what was shown. */
export function changesIn(field: Fields, shown: Texts): Partial<Texts> {
  const typed = each(ALL, (key) => field(key).replaceAll('\r\n', '\n'));
  return each(
    ALL.filter((key) => typed[key] !== shown[key]),
    (key) => typed[key],
  );
}

/** A check keeps its name, which may be one that cannot be typed anew, and stays optional if it was. */
const checksIn = (text: string, known: readonly Gate[]) =>
  entriesIn(text).map((entry, place) => {
    const same = known.find(({ name }) => entry.startsWith(`${name}: `));
    return same ? { ...same, command: entry.slice(same.name.length + 1).trim() } : parseCheck(entry, place);
  });

function portOf(text: string): number {
  if (/^\d{1,5}$/.test(text)) return Number(text);
  throw new Error(`A port is a number, such as 5432, and "${text}" is not.`);
}

/** What was added and removed in the form, applied to what the project has now. */
function accessAfter(changes: Partial<Texts>, shown: Texts, now: Texts): SandboxAccess {
  const lists = each(ACCESS, (key) => {
    const [before, typed] = [linesIn(shown[key]), linesIn(changes[key] ?? shown[key])];
    const kept = linesIn(now[key]).filter((entry) => typed.includes(entry) || !before.includes(entry));
    return [...new Set([...kept, ...typed.filter((entry) => !before.includes(entry))])];
  });
  return { ...lists, ports: lists.ports.map(portOf) };
}

/** The changed settings as a request's fields. `now` is newer than `shown` if the project was changed elsewhere. */
export function givenIn(changes: Partial<Texts>, shown: Texts, now: Settings) {
  const read = <Key extends Setting, Value>(keys: readonly Key[], of: (text: string) => Value) =>
    each(
      keys.filter((key) => key in changes),
      (key) => of(changes[key] ?? ''),
    ) as Partial<Record<Key, Value>>;
  return {
    ...read(WORDS, String),
    ...read(NUMBERS, Number),
    ...read(LISTS, entriesIn),
    ...read(SWITCHES, Boolean),
    ...read(['approval'], (text) => (text ? 'required' : 'none')),
    ...read(['checks'], (text) => checksIn(text, now.checks)),
    ...(ACCESS.some((key) => key in changes) && {
      sandbox_access: accessAfter(changes, shown, textsOf(now)),
    }),
  };
}

export function editOf(changes: Partial<Texts>, shown: Texts, now: Settings): RequestOf<'registryEdit'> {
  const given = givenIn(changes, shown, now);
  const { install_command, install_brew } = { ...shown, ...changes };
  const changesInstall = 'install_command' in changes || 'install_brew' in changes;
  return {
    ...given,
    ...clearingFlags(given),
    ...(changesInstall && {
      install_command,
      install_brew,
      clear_install: !install_command && !install_brew,
    }),
    ...(given.installs_skill === '' && { installs_skill: 'false' }),
    name: now.name,
    clear_sandbox_access: given.sandbox_access !== undefined,
  };
}
