import { setTimeout as sleep } from 'node:timers/promises';
import { Status } from 'nice-grpc';
import type { FoundryClient, WorkItem } from '#proto/foundry';
import { pick, type Random } from '../seeded';
import type { Evidence } from './checker';
import type { Shift } from './shift';

const PROMPTS = [
  'Do it',
  'Do it',
  'Commit it yourself',
  'Break it first',
  'Get it wrong',
  'Be careless',
  'Add to the list',
  'Add to the list',
];
const FLOW = { prompt: 'Write a page', flow_run: { flow: 'page' } };
const BACKLOG = 8;

/** Keeps a fleet busy through its API, and remembers what it was told. */
export class ChaosClient {
  readonly acknowledged: string[] = [];
  readonly flows: string[] = [];
  readonly campaigns: string[] = [];
  readonly statesSeen = new Map<string, string[]>();
  readonly oneOfFour = new Set<string>();
  items: WorkItem[] = [];
  private firstCursor = '';

  constructor(
    private readonly apis: FoundryClient[],
    private readonly projects: string[],
    private readonly random: Random,
  ) {}

  get unsettled(): WorkItem[] {
    return this.items.filter(({ settled_at, retry_at }) => !settled_at || retry_at);
  }

  async look(): Promise<void> {
    this.items = (await this.call((api, options) => api.listWorkItems({}, options))).items;
    for (const name of this.projects) {
      const running = this.items.filter(({ project, state }) => project === name && state === 'running');
      if (running.length === 4) for (const { id } of running) this.oneOfFour.add(id);
    }
    for (const { id, state } of this.items) {
      const seen = this.statesSeen.get(id) ?? [];
      if (seen.at(-1) !== state) this.statesSeen.set(id, [...seen, state]);
    }
  }

  async keepBusy(shift: Shift): Promise<void> {
    while (!shift.isOver) {
      await this.look();
      if (!this.unsettled.some(({ lane }) => lane === 'campaign')) await this.startCampaign();
      if (!this.unsettled.some(({ id }) => this.flows.includes(id))) this.flows.push(await this.submit(FLOW));
      for (let count = this.unsettled.length; count < BACKLOG; count++)
        await this.submit({ prompt: pick(this.random, PROMPTS) });
      await sleep(300);
    }
  }

  async register(name: string, path: string, push = false): Promise<void> {
    const project = { name, path, stack: 'other', agent: 'chaos', branch: 'main', push };
    await this.call((api, options) => api.registryAdd(project, options), Status.ALREADY_EXISTS);
  }

  /** What Watch delivers from the start of the log, up to a marker that is emitted now. */
  async events(): Promise<Evidence['events']> {
    const marker = { event_type: 'chaos_ended', project: 'system', idempotency_key: 'end' };
    await this.call((api, options) => api.emit(marker, options));
    const events: Evidence['events'] = [];
    for await (const event of this.apis[0]?.watch({ cursor: this.firstCursor }) ?? []) {
      if (event.event_type === marker.event_type) break;
      const { item_id: item, state } = JSON.parse(event.payload_json);
      if (event.event_type.startsWith('work_item_'))
        events.push({ id: event.event_id, item, type: event.event_type, state });
    }
    return events;
  }

  /** Notes where the log ends before any work is submitted. */
  async begin(): Promise<void> {
    const enough = new AbortController();
    const onHeader = (header: { get(name: string): unknown }) => {
      this.firstCursor = String(header.get('foundry-cursor'));
      enough.abort();
    };
    await this.apis[0]
      ?.watch({}, { onHeader, signal: enough.signal })
      [Symbol.asyncIterator]()
      .next()
      .catch(() => {});
  }

  /** Most tasks of a spell go to one repository, so that they meet in its merge queue. */
  private busiest(): string | undefined {
    const spell = Math.floor(this.acknowledged.length / 12) % this.projects.length;
    return this.random() < 0.8 ? this.projects[spell] : pick(this.random, this.projects);
  }

  private async submit(payload: object): Promise<string> {
    const request = {
      event_type: 'execution_requested',
      project: this.busiest(),
      payload_json: JSON.stringify(payload),
      idempotency_key: `task-${this.acknowledged.length}`,
    };
    const { work_item_id } = await this.call((api, options) => api.emit(request, options));
    this.acknowledged.push(work_item_id);
    return work_item_id;
  }

  private async startCampaign(): Promise<void> {
    const name = `c${this.campaigns.length + 1}`;
    const definition_json = JSON.stringify({
      name,
      project: pick(this.random, this.projects),
      mission: `MISSION OF ${name}`,
      authorized_by: 'owner',
      done_evidence: [{ kind: 'gate', command: `test "$(ls steps/${name} | wc -l)" -ge 2` }],
    });
    // An earlier try may have got through with no answer.
    await this.call((api, options) => api.addCampaign({ definition_json }, options), Status.ALREADY_EXISTS);
    await this.call((api, options) => api.advanceCampaign({ name }, options), Status.FAILED_PRECONDITION);
    this.campaigns.push(name);
  }

  /** Tries each API in turn until one answers. */
  private async call<T>(
    ask: (api: FoundryClient, options: { signal: AbortSignal }) => Promise<T>,
    fineOnRetry?: Status,
  ): Promise<T> {
    for (let tries = 0; ; tries++) {
      try {
        return await ask(this.apis[tries % this.apis.length] as FoundryClient, {
          signal: AbortSignal.timeout(6000),
        });
      } catch (error) {
        const { code } = error as { code: Status };
        if (tries > 0 && code === fineOnRetry) return undefined as T;
        if (tries > 600 || [Status.INVALID_ARGUMENT, Status.NOT_FOUND, Status.ALREADY_EXISTS].includes(code))
          throw error;
        await sleep(100);
      }
    }
  }
}
