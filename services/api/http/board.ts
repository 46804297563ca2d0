import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { FastifyAdapter } from '@bull-board/fastify';
import { type Job, Queue } from 'bullmq';
import type { FastifyInstance } from 'fastify';
import { textAt } from '#domain/json';
import { logOf, progressOf } from '#domain/runs/progress';
import { LANES, type Lane } from '#domain/work-items/work-item';
import { builtFile } from '#host/programs';
import { connectRedis } from '#lanes/redis';
import { pausePacing, resumePacing } from '#operations/pacing/controls';
import { findTrace } from '#operations/runs/traces';
import type { ServiceContext } from '#operations/service';
import { getWorkItem } from '#operations/work-items/queries';
import { refuse } from './refusal';

const ORIGIN = 'Bull Board';
/** Its components set styles inline. It still runs no script but its own files. */
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'";
/** The scheduler sets these from the files, and would undo them. */
const NOT_THE_BOARDS = /\/(add|obliterate|concurrency|rate-limit(\/release)?|update-data)$/;

/** A lane whose pause is pacing's, and whose jobs' progress and logs are read from their runs. */
class LaneAdapter extends BullMQAdapter {
  constructor(
    queue: Queue,
    private readonly lane: Lane,
    private readonly context: ServiceContext,
  ) {
    super(queue, {
      description: 'A delayed job is an item that waits for its slot. A pause here is pacing’s own.',
    });
  }

  override isPaused = async () => this.context.settings.pausedLanes().includes(this.lane);
  override pause = async () => void (await pausePacing(this.context, [this.lane], ORIGIN));
  override resume = async () => void (await resumePacing(this.context, [this.lane], [], ORIGIN));

  override async getJob(id: string) {
    const job = await super.getJob(id);
    return job && this.withProgress(job);
  }

  override async getJobs(...range: Parameters<BullMQAdapter['getJobs']>) {
    return (await super.getJobs(...range)).filter(Boolean).map((job) => this.withProgress(job));
  }

  override async getJobLogs(id: string): Promise<string[]> {
    const run = this.runOf(await super.getJob(id));
    return run ? logOf(run.item, run.trace) : [];
  }

  private withProgress(job: Job): Job {
    const run = this.runOf(job);
    return run ? Object.assign(job, { progress: progressOf(run.item, run.trace) }) : job;
  }

  private runOf(job: Job | undefined) {
    const id = textAt(job?.data, 'item_id') ?? '';
    if (!this.context.ledger.read((ledger) => ledger.get(id))) return undefined;
    const item = getWorkItem(this.context, id);
    return { item, trace: item.root_event_id ? findTrace(this.context, item.root_event_id) : undefined };
  }
}

export async function serveBoard(board: FastifyInstance, context: ServiceContext): Promise<void> {
  const connection = connectRedis(context.redisAddress);
  const serverAdapter = new FastifyAdapter().setBasePath(board.prefix);
  createBullBoard({
    serverAdapter,
    queues: LANES.map(
      (lane) =>
        new LaneAdapter(
          new Queue(lane, { connection }).on('error', () => {}),
          lane,
          context,
        ),
    ),
    options: {
      uiBasePath: builtFile('board'),
      uiConfig: { boardTitle: 'Foundry lanes', miscLinks: [{ text: 'Dashboard', url: '/' }] },
    },
  });
  board.addHook('onRequest', async ({ method, raw, routeOptions: { url = '' } }, reply) => {
    reply.raw.setHeader('content-security-policy', POLICY);
    if (method !== 'GET' && NOT_THE_BOARDS.test(url)) {
      const message = 'Foundry keeps this in its files; use `foundry task` or `foundry pacing set`';
      return reply.status(409).send({ error: message, message });
    }
    if (context.wakeups.redisIsUp || url.includes('/static')) return undefined;
    refuse(
      raw,
      reply.hijack().raw,
      503,
      'Bull Board needs Redis, which is not answering; the dashboard works without it',
    );
    return reply;
  });
  await board.register(serverAdapter.registerPlugin());
}
