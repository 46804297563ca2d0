import type { Argv } from 'yargs';
import { requiredWord, textOption } from '../command';
import { callAndShow, EVIDENCE_OPTION, PROJECT } from './calling';
import type { MemoryOptions } from './open';
import { describeLoops, onGrounds } from './render';

const ID = requiredWord("The loop's id");

export const loopCommands = (yargs: Argv<MemoryOptions>) =>
  yargs
    .command(
      'list [project]',
      'List the open loops, oldest first',
      (yargs) =>
        yargs
          .positional('project', PROJECT)
          .options({
            owner: textOption('Only this owner\'s, or "unassigned"'),
            lane: textOption('Only those in this lane'),
          })
          .example('foundry memory loop list --owner unassigned', ''),
      (args) =>
        callAndShow(
          args,
          'get_open_loops',
          { project_key: args.project, owner: args.owner, lane: args.lane },
          describeLoops,
        ),
    )
    .command(
      'resolve <id>',
      'Resolve a loop, on evidence',
      (yargs) =>
        yargs
          .positional('id', ID)
          .options({
            evidence: EVIDENCE_OPTION,
            operator: { type: 'boolean', describe: 'Resolve it on your own word' },
          })
          .example('foundry memory loop resolve loop_3f… --evidence commit:1a2b3c4', ''),
      (args) =>
        callAndShow(
          args,
          args.operator ? 'override_loop_resolution' : 'mark_open_loop_resolved',
          { loop_id: args.id, evidence_refs: args.evidence },
          ({ id, grade }) => `${id} is resolved, ${onGrounds(grade)}.`,
        ),
    )
    .command(
      'release <id>',
      'Take a loop from its owner, so that another can claim it',
      (yargs) => yargs.positional('id', ID).example('foundry memory loop release loop_3f…', ''),
      (args) =>
        callAndShow(
          args,
          'release_loop',
          { loop_id: args.id },
          ({ id, status }) => `${id} ${status === 'open' ? 'has no owner' : 'is already resolved'}.`,
        ),
    )
    .demandCommand(1, 'name a loop command');
