import { PROJECT_FILE } from '../gates/definitions';
import { ROLES_FILE } from '../scoped/paths';

export const STAGE_IDS = ['research', 'scope', 'design', 'build', 'verify', 'release'] as const;
export type StageId = (typeof STAGE_IDS)[number];

export const IDEA = 'docs/product/idea.md';
export const RESEARCH = 'docs/product/research.md';
export const PLAN = 'docs/specs/product.md';
export const DESIGN = 'docs/product/design.md';
export const TASKS = 'docs/product/tasks.md';
export const CHECK_MAP = 'docs/product/checks.json';
export const VERIFICATION = 'docs/product/verification.json';
export const SUMMARY = 'docs/product/summary.md';

export interface Stage {
  label: string;
  role: string;
  /** The first is the one that is reviewed. */
  documents: [string, ...string[]];
  needsApproval?: true;
}

export const STAGES: Record<StageId, Stage> = {
  research: { label: 'Research', role: 'market-researcher', documents: [RESEARCH] },
  scope: { label: 'Plan', role: 'planner', documents: [PLAN], needsApproval: true },
  design: { label: 'Design', role: 'designer', documents: [DESIGN], needsApproval: true },
  build: { label: 'Build', role: 'backend', documents: [TASKS, CHECK_MAP] },
  verify: { label: 'Test', role: 'quality-gate', documents: [VERIFICATION] },
  release: { label: 'Ship', role: 'complete', documents: [SUMMARY] },
};

export const DOCUMENTS = [IDEA, ...STAGE_IDS.flatMap((id) => STAGES[id].documents)];

/** What judges the work. A turn may change only those that it was asked to write. */
export const GUARDED_FILES = [...DOCUMENTS, PROJECT_FILE, ROLES_FILE];

export const stagesBefore = (id: StageId) => STAGE_IDS.slice(0, STAGE_IDS.indexOf(id));

/** A stage by its id or its label, in any case. */
export const stageNamed = (word: string) =>
  STAGE_IDS.find((id) => [id, STAGES[id].label.toLowerCase()].includes(word.trim().toLowerCase()));
