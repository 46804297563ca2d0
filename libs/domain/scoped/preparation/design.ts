import { conform, oneOf, record, type Schema, text } from '../../documents/schema';
import { invalid } from '../../errors';
import { bullets, fenced, markdownFacts } from '../../markdown';
import { checkEachOnce, type Plan } from '../plan';
import { checkedPreview, PREVIEW_SCHEMA, type Preview, viewOf } from './preview';
import { list } from './schema';

const UX_PARTS = [
  'user_journey',
  'information_architecture',
  'wireframes',
  'visual_rules',
  'component_states',
  'validation_plan',
] as const;
const ASPECTS = ['approach', 'primary_states', 'failure_states', 'responsive', 'accessibility'] as const;

type Prose = string | string[];

export interface DesignReport {
  kind: 'interface' | 'service';
  summary: string;
  criteria: ({ id: string } & Record<(typeof ASPECTS)[number], Prose>)[];
  assumptions: Prose;
  ux?: Record<(typeof UX_PARTS)[number], Prose>;
  preview?: Preview;
}

const PROSE: Schema = { ...text(), type: ['string', 'array'], items: text(), minItems: 1 };
const proseFor = (parts: readonly string[]) => Object.fromEntries(parts.map((part) => [part, PROSE]));

export const DESIGN_SCHEMA = record(
  {
    kind: oneOf(['interface', 'service'], 'An interface needs ux and preview too.'),
    summary: text(),
    criteria: list(
      record({ id: text(), ...proseFor(ASPECTS) }),
      1,
      undefined,
      'Every criterion of the contract, exactly once.',
    ),
    assumptions: { ...list(text(), 0), type: ['array', 'string'] },
  },
  { ux: record(proseFor(UX_PARTS)), preview: PREVIEW_SCHEMA },
);

export function parseDesign(value: unknown, ids: readonly string[], plan: Plan): DesignReport {
  const { kind, summary, criteria, assumptions, ux, preview } = conform<DesignReport>(
    'the Design',
    DESIGN_SCHEMA,
    value,
  );
  checkEachOnce('the Design', criteria, ids);
  if (kind === 'service') {
    if (preview)
      throw invalid(
        'the Design is of a service, but has a preview; make its kind "interface", or leave that out',
      );
    return { kind, summary, criteria, assumptions, ux };
  }
  if (!ux || !preview)
    throw invalid(`the Design is of an interface, but has no "${ux ? 'preview' : 'ux'}"; add it`);
  return { kind, summary, criteria, assumptions, ux, preview: checkedPreview(preview, plan) };
}

const titleOf = (key: string) => key.charAt(0).toUpperCase() + key.slice(1).replace('_', ' ');
const joined = (prose: Prose, between = '; ') => [prose].flat().join(between);

function previewMarkdown({
  url,
  instructions,
  design_system,
  screens,
  components,
  screenshots,
}: Preview): string {
  const lines = [
    ...screens.map(
      ({ id, route, criteria, states }) =>
        `Screen ${id} at ${route}, for ${joined(criteria, ', ')}: ${joined(states, ', ')}`,
    ),
    ...components.map(
      ({ name, source, screen, states }) =>
        `Component ${name} in ${source}, on ${screen}: ${joined(states, ', ')}`,
    ),
    ...screenshots.map((shot) => `View ${viewOf(shot)}: ${shot.path} (${shot.sha256})`),
  ];
  return `### Preview\n\n${markdownFacts({ URL: url, 'To run it': instructions, 'Design system': design_system })}\n${bullets(lines)}`;
}

export function designMarkdown({ kind, summary, criteria, assumptions, ux, preview }: DesignReport): string {
  return [
    markdownFacts({ Kind: kind, Summary: summary, Assumptions: joined(assumptions) }),
    ...criteria.map(
      (criterion) =>
        `### ${criterion.id}\n\n${markdownFacts(Object.fromEntries(ASPECTS.map((aspect) => [titleOf(aspect), joined(criterion[aspect])])))}`,
    ),
    ...(ux ? UX_PARTS.map((part) => `### ${titleOf(part)}\n\n${fenced(joined(ux[part], '\n'))}`) : []),
    ...(preview ? [previewMarkdown(preview)] : []),
  ].join('\n\n');
}
