import type { Argv } from 'yargs';
import { precondition } from '#domain/errors';
import { shellWord } from '#domain/text';
import type { TaskQueue } from '#operations/scoped/dispatch';
import { withDaemon } from '../client/connect';
import type { Daemon } from '../client/daemon';
import { originOf } from '../command';
import { withMemory } from '../memory/open';
import { submitTask } from '../runs/follow';
import { changeAndShow, type WorkOptions } from './open';
import { withVerifier } from './verifying';

function queueOf(daemon: Daemon, project: string): TaskQueue {
  const operator_origin = originOf('foundry work dispatch');
  const itemOf = async (id: string) => (await daemon.foundry.getWorkItem({ id })).item;
  return {
    async submit(request, idempotencyKey) {
      const task = { ...request, operator_origin };
      return (await submitTask(daemon, task, { project, idempotencyKey })).work_item_id;
    },
    async find(id) {
      const item = await itemOf(id);
      return (
        item && {
          state: item.state,
          hasWork: Boolean(item.preservation_ref),
          stranded: item.reason.startsWith('waits on '),
        }
      );
    },
    async withdraw(id) {
      const waiting = !(await itemOf(id))?.settled_at;
      const request = { id, operator_origin, reason: 'its task was dispatched again' };
      await (waiting ? daemon.foundry.cancelWorkItem(request) : daemon.foundry.closeWorkItem(request));
    },
  };
}

export const dispatchCommands = (yargs: Argv<WorkOptions>) =>
  yargs
    .command(
      'dispatch',
      'Have workers build the approved plan, on a branch of the run',
      (yargs) => yargs.example('foundry work dispatch', ''),
      (args) =>
        changeAndShow(args, async (workspace) => {
          const { dispatchWork } = await import('#operations/scoped/dispatch');
          const registered = await withMemory(
            { ...args, remote: true },
            workspace.root,
            async ({ project }) => project.registered,
          );
          if (!registered)
            throw precondition(
              `the daemon does not know this repository; run \`foundry registry add ${shellWord(workspace.root)}\``,
            );
          return withDaemon(args, (daemon) => dispatchWork(workspace, queueOf(daemon, registered.name)));
        }),
    )
    .command(
      'adopt',
      'Bring what the workers built into the checkout, verify it and record the tasks',
      (yargs) => yargs.example('foundry work adopt', ''),
      async (args) => {
        const { adoptWork } = await import('#operations/scoped/adopt');
        await changeAndShow(args, (workspace) =>
          withVerifier(args, workspace, (verifier) => adoptWork(workspace, verifier)),
        );
      },
    );
