import { posix } from 'node:path';
import { parseDocument } from '../documents/json-document';
import { listOf, NONBLANK, type Schema } from '../documents/schema';
import { invalid, precondition } from '../errors';
import { leavesFolder } from '../gates/definitions';
import { simpleCommands } from '../gates/shell';
import { isObject, textAt } from '../json';
import { checkName } from '../limits';
import { didYouMean } from '../text';
import {
  CAMPAIGN_STATUSES,
  type Campaign,
  type CampaignDefinition,
  decisionText,
  promptLimit,
} from './campaign';
import { projectsOf } from './scope';

export const DEFINITION_SOURCE = 'the campaign definition';
const REMOTE_PROBES = ['ssh', 'scp', 'sftp', 'rsync', 'systemctl', 'launchctl', 'journalctl', 'service'];
const WRAPPERS = /^(sudo|timeout|nohup|nice|command|xargs|sh|bash|zsh)$/;
const POSITIVE: Schema = { type: 'integer', minimum: 1, maximum: Number.MAX_SAFE_INTEGER };

const PROPERTIES = {
  name: NONBLANK,
  project: NONBLANK,
  projects: listOf(NONBLANK),
  approve_plans: { type: 'boolean' },
  mission: NONBLANK,
  done_evidence: {
    ...listOf({
      type: 'object',
      required: ['kind'],
      properties: {
        kind: { enum: ['gate', 'review'] },
        command: NONBLANK,
        required: { type: 'boolean' },
        artifacts: listOf(NONBLANK),
        project: NONBLANK,
        all_projects: { type: 'boolean' },
        statement: NONBLANK,
      },
    }),
    minItems: 1,
  },
  intent_refs: listOf({ type: 'string' }),
  context_paths: listOf(NONBLANK),
  budget: {
    type: 'object',
    properties: {
      max_cycles: POSITIVE,
      max_usd: { type: 'number', minimum: 0.01 },
      max_tokens: POSITIVE,
      max_stalled_cycles: POSITIVE,
      max_parallel: POSITIVE,
      stages: { type: 'object', properties: { formation_prompt_bytes: POSITIVE } },
    },
  },
  escalation: listOf({ type: 'string' }),
  authorized_by: { type: 'string' },
  agent_provider: { type: 'string' },
  providers: { type: 'object', properties: { formation: NONBLANK, execution: NONBLANK, review: NONBLANK } },
  writable_repositories: listOf({ type: 'string' }),
} satisfies Record<string, Schema>;

const SCHEMA: Schema = {
  type: 'object',
  required: ['name', 'mission', 'done_evidence'],
  properties: {
    ...PROPERTIES,
    status: { enum: CAMPAIGN_STATUSES },
    cycles_completed: { ...POSITIVE, minimum: 0 },
    cycles_landed: { ...POSITIVE, minimum: 0 },
  },
};

export function parseDefinition(json: string): CampaignDefinition {
  const given = parseDocument<Omit<CampaignDefinition, 'project'> & { project?: string }>(
    DEFINITION_SOURCE,
    Buffer.from(json),
    SCHEMA,
  );
  const project = given.project ?? given.projects?.[0];
  if (project === undefined)
    throw invalid(`${DEFINITION_SOURCE} has no "project"; add it, or a list of "projects"`);
  const definition = { ...given, project };
  const projects = projectsOf(definition);
  checkName('the campaign name', definition.name);
  if (definition.writable_repositories?.some((name) => !projects.includes(name))) {
    throw invalid(
      `${DEFINITION_SOURCE}: writable_repositories names another repository; a campaign writes only to its own project, and to those in "projects"`,
    );
  }
  for (const [index, evidence] of definition.done_evidence.entries()) {
    const field = `${DEFINITION_SOURCE}: done_evidence[${index}]`;
    const needed = evidence.kind === 'gate' ? 'command' : 'statement';
    if (!(needed in evidence)) throw invalid(`${field} has no "${needed}"; add it`);
    if (evidence.kind !== 'gate') continue;
    if (evidence.project !== undefined && evidence.all_projects)
      throw invalid(`${field} has both "project" and "all_projects"; keep one`);
    if (evidence.project !== undefined && !projects.includes(evidence.project))
      throw invalid(
        `${field} is for "${evidence.project}"${didYouMean(evidence.project, projects)}; add that to "projects"`,
      );
    if (evidence.artifacts?.some(leavesFolder))
      throw invalid(`${field} has an artifact outside the repository; give a path inside it`);
    const probe =
      evidence.required === false
        ? undefined
        : programsIn(evidence.command).find((name) => REMOTE_PROBES.includes(name));
    if (probe)
      throw invalid(
        `${field} runs ${probe}, whose result no task can change; check the repository instead, or set "required": false`,
      );
  }
  return { ...definition, authorized_by: definition.authorized_by?.trim() || undefined };
}

function programsIn(script: string, depth = 0): string[] {
  return simpleCommands(script).flatMap(([program = '', ...args]) => {
    const name = posix.basename(program);
    if (!WRAPPERS.test(name) || depth > 4) return [name];
    // A wrapper's options may take values, so any of its words could be the program.
    return args.flatMap((arg) => programsIn(arg, depth + 1));
  });
}

/** What Foundry itself stores beside a definition. */
const RECORDED = {
  added_at: 0,
  cycles_completed: 0,
  cycles_landed: 0,
  stalled_cycles: 0,
  last_run_event_id: 0,
  owner_decisions: 0,
  memory_due: 0,
  pending_run_result: 0,
  result_answered: 0,
  objective_history: 0,
  plan: 0,
  proposed_plan: 0,
  open_escalation: 0,
  paused_escalation: 0,
  history: 0,
  failing_gates: 0,
  last_advance: 0,
  stop_request: 0,
} satisfies Record<Exclude<keyof Campaign, keyof CampaignDefinition>, 0>;

const isRecorded = (key: string) => Object.hasOwn(RECORDED, key) || key === 'status';

const OF_THE_FILE = ['$schema', 'version', 'schema_version'];
const KEYS_OF_KIND = {
  gate: ['kind', 'command', 'required', 'artifacts', 'project', 'all_projects'],
  review: ['kind', 'statement'],
};

function unknownIn({ properties = {} }: Schema, value: unknown, prefix: string): string[] {
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, inner]) => {
    if (inner === undefined || inner === null) return [];
    const known = Object.hasOwn(properties, key) && properties[key];
    if (known) return unknownIn(known, known.properties && inner, `${prefix}${key}.`);
    if (prefix === '' && (isRecorded(key) || OF_THE_FILE.includes(key))) return [];
    return `"${prefix}${key}" is not a key that Foundry knows${didYouMean(key, Object.keys(properties))}`;
  });
}

/** A sentence for each key that has no effect. They are not refused, since another tool may own them. */
export function ignoredKeys(campaign: CampaignDefinition): string[] {
  const ofEvidence = campaign.done_evidence.flatMap((evidence, index) => {
    const field = `done_evidence[${index}]`;
    if (!Object.hasOwn(KEYS_OF_KIND, textAt(evidence, 'kind') ?? ''))
      return `"${field}" is neither a gate nor a review`;
    const own = KEYS_OF_KIND[evidence.kind];
    const other = evidence.kind === 'gate' ? 'review' : 'gate';
    return Object.keys(evidence)
      .filter((key) => !own.includes(key))
      .map((key) =>
        KEYS_OF_KIND[other].includes(key)
          ? `"${field}.${key}" is for a ${other}, and this is a ${evidence.kind}`
          : `"${field}.${key}" is not a key that Foundry knows${didYouMean(key, own)}`,
      );
  });
  return [...unknownIn(SCHEMA, campaign, ''), ...ofEvidence].map(
    (cause) => `${cause}, so it has no effect; correct or remove it`,
  );
}

/** Every key of a definition, also those that Foundry does not know, with those that are absent set to nothing, so that it can replace another. */
export const definitionOf = (campaign: CampaignDefinition) =>
  Object.fromEntries(
    [...Object.keys(PROPERTIES), ...Object.keys(campaign).filter((key) => !isRecorded(key))].map((key) => [
      key,
      campaign[key as keyof CampaignDefinition],
    ]),
  ) as Partial<CampaignDefinition>;

/** Text that every formation must be given whole has to fit in its prompt. */
export function checkBindingTextFits(campaign: Campaign): void {
  const { mission, owner_decisions = [], context_paths = [] } = campaign;
  const bytes = Buffer.byteLength([mission, ...owner_decisions.map(decisionText), ...context_paths].join(''));
  if (bytes > promptLimit(campaign)) {
    throw precondition(
      `the mission, decisions and context paths take ${bytes} bytes of a ${promptLimit(campaign)}-byte prompt; shorten them, or raise budget.stages.formation_prompt_bytes`,
    );
  }
}
