import type { Argv } from 'yargs';
import { FINDING_CLASSES, FINDING_STATUSES } from '#domain/memory/records';
import { requiredOption, requiredWord, textOption } from '../command';
import { callAndShow, EVIDENCE_OPTION, PROJECT } from './calling';
import type { MemoryOptions } from './open';
import { describeFindings, onGrounds } from './render';

const ID = requiredWord("The finding's id");

const MOVES = [
  ['confirm', 'override_finding_confirmation', 'Confirm a proposed finding, which puts it in the state'],
  ['resolve', 'override_finding_resolution', 'Resolve a confirmed finding'],
  ['dismiss', 'override_finding_dismissal', 'Dismiss a finding that is wrong or beside the point'],
] as const;

export function findingCommands(yargs: Argv<MemoryOptions>) {
  yargs.command(
    'list [project]',
    'List findings, newest first',
    (yargs) =>
      yargs
        .positional('project', PROJECT)
        .options({
          class: textOption(FINDING_CLASSES.join(', ')),
          status: textOption(FINDING_STATUSES.join(', ')),
        })
        .example('foundry memory finding list shop --status proposed', ''),
    (args) =>
      callAndShow(
        args,
        'list_findings',
        { project_key: args.project, finding_class: args.class, status: args.status },
        describeFindings,
      ),
  );
  for (const [word, call, description] of MOVES) {
    yargs.command(
      `${word} <id>`,
      description,
      (yargs) =>
        yargs
          .positional('id', ID)
          .options({ evidence: EVIDENCE_OPTION, reason: textOption('Why') })
          .example(`foundry memory finding ${word} fnd_3f…`, ''),
      (args) =>
        callAndShow(
          args,
          call,
          { finding_id: args.id, evidence_refs: args.evidence, reason: args.reason },
          ({ finding_id, status, grade }) => `${finding_id} is ${status}, ${onGrounds(grade)}.`,
        ),
    );
  }
  return yargs
    .command(
      'supersede <id>',
      'Retire a finding that another replaces',
      (yargs) =>
        yargs
          .positional('id', ID)
          .option('by', requiredOption('The other finding'))
          .example('foundry memory finding supersede fnd_3f… --by fnd_9c…', ''),
      (args) =>
        callAndShow(
          args,
          'supersede_finding',
          { finding_id: args.id, by: args.by },
          ({ finding_id }) => `${finding_id} is superseded.`,
        ),
    )
    .demandCommand(1, 'name a finding command');
}
