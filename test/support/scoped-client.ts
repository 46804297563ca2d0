import sharp from 'sharp';
import { sha256 } from '#domain/ids';
import type { WorkContext } from '#domain/scoped/context';
import { TestMcp } from './mcp';
import { CRITERIA, PLAN, REVIEW, type TestWorkspace } from './scoped';

export const SELECTION = { sources: [{ kind: 'local', location: 'README.md' }] };
export const RESEARCH = {
  summary: 'Phones come first.',
  findings: [
    {
      claim: 'Most bookings are mobile',
      source: 'S1',
      quote: 'book a table here, most of them from a phone',
    },
  ],
  limitations: ['No user was asked.'],
};
export const UI_PLAN = {
  ...PLAN,
  ui_builder_role: 'designer',
  tasks: PLAN.tasks.map((task, index) => (index === 0 ? { ...task, role: 'designer' } : task)),
};
export const VIEWS = [
  { screen: 'BOOKING', state: 'ready', width: 390, height: 844 },
  { screen: 'BOOKING', state: 'ready', width: 1280, height: 800 },
  { screen: 'BOOKING', state: 'error', width: 390, height: 844 },
];

export type View = (typeof VIEWS)[number];
type Shot = View & { path: string; sha256: string };

export const canvas = ({ width, height }: Pick<View, 'width' | 'height'>, background = 'white') =>
  sharp({ create: { width, height, channels: 3, background } });

/** Saves an image of each view under evidence/. */
export async function captureViews(
  workspace: TestWorkspace,
  prefix: string,
  take: (view: View) => Promise<Buffer>,
): Promise<Shot[]> {
  const shots: Shot[] = [];
  for (const view of VIEWS) {
    const [path, bytes] = [`evidence/${prefix}-${view.state}-${view.width}.png`, await take(view)];
    workspace.write({ [path]: bytes });
    shots.push({ ...view, path, sha256: sha256(bytes) });
  }
  return shots;
}

export function designOf(screenshots: Shot[], url = 'http://127.0.0.1:5173/') {
  const aspects = {
    approach: 'One form.',
    primary_states: 'Ready',
    failure_states: ['No table is free'],
    responsive: 'One column.',
    accessibility: 'Labelled.',
  };
  const parts = [
    'user_journey',
    'information_architecture',
    'wireframes',
    'visual_rules',
    'component_states',
    'validation_plan',
  ];
  const states = ['ready', 'error'];
  return {
    kind: 'interface',
    summary: 'A single booking form.',
    criteria: CRITERIA.map(({ id }) => ({ id, ...aspects })),
    assumptions: [],
    ux: Object.fromEntries(parts.map((part) => [part, `The ${part}.`])),
    preview: {
      url,
      instructions: 'Serve page.html.',
      design_system: "The browser's own controls.",
      components: [{ name: 'Form', source: 'page.html', screen: 'BOOKING', states }],
      screens: [{ id: 'BOOKING', route: '/', criteria: ['APP-01'], states }],
      screenshots,
    },
  };
}

export const visualReviewOf = (context: WorkContext, shots: Shot[]) => ({
  ...REVIEW,
  visual: {
    design_sha256: context.preparation?.design.record?.sha256,
    summary: 'It matches.',
    comparisons: shots.map((shot) => ({ ...shot, assessment: 'met', observation: 'The same layout.' })),
  },
});

/** Scoped work over MCP, taking a fresh snapshot for each change. */
export class WorkClient {
  private constructor(readonly mcp: TestMcp) {}

  static async connect({ foundry, path }: TestWorkspace): Promise<WorkClient> {
    return new WorkClient(await TestMcp.connect(foundry, path));
  }

  context(): Promise<WorkContext> {
    return this.mcp.call('foundry_context');
  }

  async fresh(args: object = {}) {
    return { ...args, snapshot_revision: (await this.context()).snapshot_revision };
  }

  async change(tool: string, args?: object) {
    return this.mcp.call(`foundry_${tool}`, await this.fresh(args));
  }

  /** The message of a change that must be refused, having seen that it changed nothing. */
  async refusal(tool: string, args?: object): Promise<string> {
    const fresh = await this.fresh(args);
    const message = await this.mcp.refusal(`foundry_${tool}`, fresh);
    if ((await this.context()).snapshot_revision !== fresh.snapshot_revision)
      throw new Error(`the refused ${tool} changed something`);
    return message;
  }

  /** Takes a started run with preparation as far as a plan that awaits approval. */
  async planned(): Promise<void> {
    await this.change('capture_sources', { selection: SELECTION });
    await this.change('record_research', { report: RESEARCH });
    await this.change('save_plan', { plan: UI_PLAN });
  }

  async built(): Promise<void> {
    await this.change('verify');
    for (const { id } of PLAN.tasks) await this.change('task_done', { task_id: id });
  }
}
