import { fenced, paragraphs, type Section, sections } from '../markdown';
import { type FlowConfig, lawsFor } from './config/config';
import type { Appraiser, Cycle } from './config/definitions';
import { awaitsForge, awaitsSource, type FeedbackItem, stateOf } from './feedback';
import { baseOf, type Stage } from './stages';

export interface Briefing {
  config: FlowConfig;
  cycle: Cycle;
  stage: Stage;
  goal: string;
  files: readonly string[];
  feedback: readonly FeedbackItem[];
}

const titled = (...parts: [title: string, body: Section][]) =>
  parts.map(([title, body]) => body && `## ${title}\n\n${body}`);

export const feedbackView = (item: FeedbackItem) => {
  const { id, file, tag, text, source, history } = item;
  return {
    id,
    file,
    tag,
    text,
    source,
    state: stateOf(item),
    depth: history.length,
    reason: history[0].reason,
  };
};

const listed = (items: readonly FeedbackItem[]) =>
  items.length > 0 && fenced(items.map((item) => JSON.stringify(feedbackView(item))).join('\n'));

function graphSection({ config, cycle }: Briefing): string {
  const { read, write } = cycle.memory;
  const types = [...new Set([...read, ...write])];
  const touches = (ends: 'any' | string[]) =>
    types.length > 0 && (ends === 'any' || ends.some((type) => types.includes(type)));
  return [
    ...types.map(
      (type) =>
        `- ${type} (${[read.includes(type) && 'read', write.includes(type) && 'write'].filter(Boolean).join(', ')}): ${config.entityTypes.get(type)?.body}`,
    ),
    ...[...config.edgeTypes.values()]
      .filter(({ sources, targets }) => touches(sources) || touches(targets))
      .map(({ name, body }) => `- the edge ${name}: ${body}`),
    ...cycle.extractors.map((name) => `- filled by ${name}: ${config.extractors.get(name)?.body}`),
  ].join('\n');
}

/** What forge or an appraiser needs to know, whoever runs it. */
function briefingSections(briefing: Briefing): Section[] {
  const { config, cycle, stage, goal, files, feedback } = briefing;
  const type = config.artefactTypes.get(cycle.outputType);
  const forging = baseOf(stage) === 'forge';
  const inputs = cycle.inputs?.artefacts.map(
    (id) => `- ${id}: ${config.artefactTypes.get(id)?.filePatterns.join(', ')}`,
  );
  return titled(
    ['Goal', fenced(goal)],
    ['This cycle', cycle.body],
    [
      `The artefact: ${cycle.outputType}`,
      paragraphs(
        `Its files match ${type?.filePatterns.join(', ')}.`,
        files.length > 0 && `So far: ${files.join(', ')}.`,
        type?.body,
      ),
    ],
    ['An example, whose structure to follow', forging && type?.example && fenced(type.example)],
    ['Inputs, to read', inputs?.join('\n')],
    [
      'Laws',
      lawsFor(config, cycle.outputType)
        .map(({ id, text }) => `### ${id}\n\n${text}`)
        .join('\n\n'),
    ],
    ['The graph, whose rows are in foundry-memory/relations/', graphSection(briefing)],
    [
      forging ? 'Feedback to answer' : 'Feedback that forge has answered',
      listed(
        feedback.filter((item) =>
          forging ? awaitsForge(item) : awaitsSource(item) && item.source === stage,
        ),
      ),
    ],
  );
}

const FORGE_RULES =
  "Write or revise the artefact so that it meets the goal and every law. Change no file that does not match the artefact's patterns: that ends the cycle, with no second try. Feedback from appraise may be declined with a reason; any other must be acted on.";

const HOSTED = {
  assay:
    'Call foundry_assay_run with this cycle and the extractors that foundry_workfile_get lists. Do nothing with their output.',
  forge: `${FORGE_RULES} Answer each item with foundry_feedback_action or foundry_feedback_wontfix.`,
  quench:
    'There is nothing to do but end the stage: Foundry then runs the validators, and files and settles their feedback.',
  appraise:
    'Change no file. Call foundry_appraisers_select, and have each appraiser judge the artefact against every law, apart from the others. File each objection with foundry_feedback_add, tagged law:<law>; one appraiser is enough. Settle each answered item with foundry_feedback_resolve.',
  'human-appraise': '',
};

export function hostedPrompt(briefing: Briefing, token: string): string {
  const { stage, cycle } = briefing;
  const base = baseOf(stage);
  return sections(
    `You are the ${base} stage of a Foundry flow. First call foundry_stage_begin with exactly:\n\nstage: ${stage}\ncycle: ${cycle.id}\ntoken: ${token}`,
    `${HOSTED[base]} Last, call foundry_stage_end with a one-line summary.`,
    ...(base === 'forge' || base === 'appraise' ? briefingSections(briefing) : []),
  ).trimEnd();
}

const MEMORY_FIELD = ', "memory": [{"kind": "entity", "type": "…", "name": "…", "value": "…"}]';

export const forgePrompt = (briefing: Briefing): Section[] => [
  `You are the forge stage of a Foundry flow. ${FORGE_RULES} Do not commit.`,
  ...briefingSections(briefing),
  '## Your answer\n\nEnd with JSON. Leave out what does not apply.',
  `{"summary": "one line", "feedback": [{"id": "…", "state": "actioned or wont-fix", "reason": "…"}]${briefing.cycle.memory.write.length > 0 ? MEMORY_FIELD : ''}}`,
];

export const appraiserPrompt = (briefing: Briefing, { name, body }: Appraiser): Section[] => [
  `You appraise an artefact in a Foundry flow, as ${name}. Read its files, change nothing, and judge it against each law and nothing else.`,
  body,
  ...briefingSections(briefing),
  '## Your answer\n\nEnd with JSON. Give a ruling for each answered item, and do not raise it again as an objection.',
  `{"objections": [{"file": "…", "law": "a law's id", "text": "what breaks it"}], "rulings": [{"id": "…", "state": "resolved or rejected", "reason": "…"}]}`,
];
