// A definition as the fields of a form, and back. What a form does not show, or was not changed in it, stays as it is.
import { invalid } from '../errors';
import type { CampaignDefinition, DoneEvidence } from './campaign';

export type Definition = Partial<CampaignDefinition>;
/** By name. A ticked box holds "on". */
type FormValues = Record<string, string | undefined>;

const TEXTS = ['name', 'project', 'mission', 'authorized_by'] as const;
const LISTS = ['escalation', 'context_paths', 'projects'] as const;
const LIMITS = ['max_cycles', 'max_usd', 'max_tokens', 'max_stalled_cycles', 'max_parallel'] as const;
const STAGES = ['formation', 'execution', 'review'] as const;

const plain = (text = '') => text.replace(/\r\n?/g, '\n').trim();
const onOneLine = (text: string) => plain(text).replace(/\s*\n\s*/g, ' ');
const textOf = (each: DoneEvidence) => (each.kind === 'gate' ? each.command : each.statement);

export const newEvidenceField = (kind: DoneEvidence['kind'], place: number) => `new ${kind} ${place}`;
export const optionalField = (field: string) => `optional ${field}`;
export const placeField = (field: string) => `place ${field}`;
/** Where a gate runs, if not on one project's trunk. */
export const ALL_PROJECTS = '*';

/** A field is named by the text that it began with, so that a draft stays with its entry when others come or go. */
export const evidenceFields = ({ done_evidence = [] }: Definition) =>
  done_evidence.map((evidence, place) => {
    const twins = done_evidence.slice(0, place).filter((other) => textOf(other) === textOf(evidence));
    return { evidence, field: `${evidence.kind} ${twins.length} ${JSON.stringify(textOf(evidence))}` };
  });

export const valuesOf = (definition: Definition): FormValues =>
  Object.fromEntries([
    ...TEXTS.map((key) => [key, definition[key]]),
    ...LISTS.map((key) => [key, definition[key]?.map(onOneLine).join('\n')]),
    ...LIMITS.map((key) => [key, definition.budget?.[key]?.toString()]),
    ...STAGES.map((key) => [key, definition.providers?.[key]]),
    ['approve_plans', definition.approve_plans ? 'on' : undefined],
    ...evidenceFields(definition).flatMap(({ evidence, field }) => [
      [
        placeField(field),
        evidence.kind === 'gate' ? (evidence.all_projects ? ALL_PROJECTS : evidence.project) : undefined,
      ],
      [field, textOf(evidence)],
      [optionalField(field), evidence.kind === 'gate' && evidence.required === false ? 'on' : undefined],
    ]),
  ]);

export function withValues(definition: Definition, values: FormValues): Definition {
  const before = valuesOf(definition);
  const isChanged = (field: string) => plain(values[field]) !== plain(before[field]);
  const changes = <Key extends string, Value>(
    keys: readonly Key[],
    read: (text: string, key: Key) => Value,
  ) =>
    Object.fromEntries(
      keys
        .filter(isChanged)
        .map((key) => [key, plain(values[key]) ? read(plain(values[key]), key) : undefined]),
    );
  const lines = (text: string, key: (typeof LISTS)[number]) =>
    text
      .split('\n')
      .flatMap((line) => line.trim() || [])
      .map((line) => definition[key]?.find((entry) => onOneLine(entry) === line) ?? line);
  return {
    ...definition,
    ...changes(TEXTS, String),
    ...changes(LISTS, lines),
    ...changes(['approve_plans'], Boolean),
    ...(LIMITS.some(isChanged) && { budget: { ...definition.budget, ...changes(LIMITS, Number) } }),
    ...(STAGES.some(isChanged) && { providers: { ...definition.providers, ...changes(STAGES, String) } }),
    done_evidence: evidenceIn(definition, values, isChanged),
  };
}

function evidenceIn(definition: Definition, values: FormValues, isChanged: (field: string) => boolean) {
  const added = Object.keys(values).flatMap((field): ReturnType<typeof evidenceFields> => {
    if (field.startsWith('new gate ')) return [{ field, evidence: { kind: 'gate', command: '' } }];
    return field.startsWith('new review ') ? [{ field, evidence: { kind: 'review', statement: '' } }] : [];
  });
  const all = [...evidenceFields(definition), ...added]
    .filter(({ field }) => plain(values[field]))
    .map(({ evidence, field }): DoneEvidence => {
      const text = isChanged(field) ? plain(values[field]) : textOf(evidence);
      if (evidence.kind === 'review') return { ...evidence, statement: text };
      const optional = optionalField(field);
      const place = plain(values[placeField(field)]);
      const where = place === ALL_PROJECTS ? { all_projects: true } : { project: place || undefined };
      return {
        ...evidence,
        command: text,
        ...(isChanged(optional) && { required: !values[optional] }),
        ...(isChanged(placeField(field)) && { project: undefined, all_projects: undefined, ...where }),
      };
    });
  if (all.length === 0) throw invalid('nothing says when it is done; give a gate or a review statement');
  return all;
}
