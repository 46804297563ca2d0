import type { TaskRequest } from '#domain/tasks/request';
import { withDaemon } from '../client/connect';
import { type Invocation, originOf } from '../command';
import { withoutUnset } from '../output/format';
import { print, printJson, show } from '../output/terminal';
import { projectNamed } from '../registry/lookup';
import { follow, submitTask } from '../runs/follow';
import { closingLine } from '../work-items/closing-line';
import { warnOfConfig } from './warnings';

/** Queues work for a worker, as `foundry task` does. */
export const submitAndFollow = (
  args: Invocation & { project?: string; wait: boolean },
  request: TaskRequest,
) =>
  withDaemon(args, async (daemon) => {
    const project = await projectNamed(daemon, args.project ?? '.');
    const checkout = (await daemon.foundry.registryShow({ name: project })).project?.path;
    if (checkout) await warnOfConfig(checkout);
    const payload = { workflow: 'task', operator_origin: originOf(undefined), ...request };
    const submission = await submitTask(daemon, payload, { project });
    const { work_item_id: id, event_id } = submission;
    if (!args.json) print(`Queued ${id}.`);
    if (!args.wait) return args.json ? printJson({ id, event_id }) : undefined;
    const item = await follow(daemon, submission, { silent: args.json === true });
    if (item.state !== 'landed') process.exitCode = 1;
    show(args, withoutUnset(item), `\n${closingLine(item)}`);
  });
