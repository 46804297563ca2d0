import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { FastifyAdapter } from '@bull-board/fastify';
import { type Job, Queue } from 'bullmq';
import type { FastifyInstance } from 'fastify';
import { messageOf } from '#domain/errors';
import { logOf, progressOf } from '#domain/runs/progress';
import { LANES, type Lane } from '#domain/work-items/work-item';
import { itemIdOf, jobIdOf } from '#domain/workers/jobs';
import { builtFile } from '#host/programs';
import { connectRedis } from '#lanes/redis';
import { pausePacing, resumePacing } from '#operations/pacing/controls';
import { findTrace } from '#operations/runs/traces';
import type { ServiceContext } from '#operations/service';
import { getWorkItem } from '#operations/work-items/queries';
import { applyBoardAction, ORIGIN } from './board-actions';
import { refuse } from './refusal';

/** Its components set styles inline. It still runs no script but its own files. */
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'";
/** These reach the adapter, which hands them to pacing. */
const PAUSE_ROUTE = /\/(pause|resume)$/;

/** A lane whose pause is pacing's, and whose jobs' times, progress and logs are read from their items. */
class LaneAdapter extends BullMQAdapter {
  constructor(
    queue: Queue,
    private readonly lane: Lane,
    private readonly context: ServiceContext,
  ) {
    super(queue, { description: 'Each job is an item. Retry resumes it, and remove cancels or closes it.' });
  }

  override isPaused = async () => this.context.settings.pausedLanes().includes(this.lane);
  override pause = async () => void (await pausePacing(this.context, [this.lane], ORIGIN));
  override resume = async () => void (await resumePacing(this.context, [this.lane], [], ORIGIN));

  /** They take their jobs from queues of their own, so Redis does not know which lanes they serve. */
  override getWorkers = async () =>
    this.context.presence
      .list()
      .filter(({ offer }) => offer?.lanes.includes(this.lane))
      .map(({ id, host, started_at }) => ({
        id,
        name: id,
        addr: host,
        age: Math.round((Date.now() - Date.parse(started_at)) / 1000),
      }));

  override async getJob(id: string) {
    const job = await super.getJob(id);
    return job && this.withItem(job);
  }

  override async getJobs(...range: Parameters<BullMQAdapter['getJobs']>) {
    return (await super.getJobs(...range)).map((job) => this.withItem(job));
  }

  override async getJobLogs(id: string): Promise<string[]> {
    const run = this.runOf(id);
    return run ? logOf(run.item, run.trace) : [];
  }

  /** Redis has the times at which the scheduler moved the job, which are late after an outage or a flush. */
  private withItem(job: Job): Job {
    const run = this.runOf(job.id ?? '');
    if (!run || jobIdOf(run.item) !== job.id) return job;
    const { started_at = '', settled_at = '', worker } = run.item;
    return Object.assign(job, {
      progress: progressOf(run.item, run.trace),
      processedBy: job.processedOn && worker,
      processedOn: job.processedOn && (Date.parse(started_at) || job.processedOn),
      finishedOn: job.finishedOn && (Date.parse(settled_at) || job.finishedOn),
    });
  }

  private runOf(jobId: string) {
    const id = itemIdOf(jobId);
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
  board.addHook('onRequest', async ({ raw, routeOptions: { url = '' } }, reply) => {
    reply.raw.setHeader('content-security-policy', POLICY);
    if (context.wakeups.redisIsUp || url.includes('/static')) return undefined;
    refuse(
      raw,
      reply.hijack().raw,
      503,
      'Bull Board needs Redis, which is not answering; the dashboard works without it',
    );
    return reply;
  });
  board.addHook('onRequest', async ({ method, params, routeOptions: { url = '' } }, reply) => {
    if (method === 'GET' || method === 'HEAD' || PAUSE_ROUTE.test(url)) return undefined;
    try {
      await applyBoardAction(context, url, params);
      return reply.status(204).send();
    } catch (error) {
      const message = context.redact(messageOf(error));
      return reply.status(409).send({ error: message, message });
    }
  });
  await board.register(serverAdapter.registerPlugin());
}
