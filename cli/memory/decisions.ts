import type { Argv, InferredOptionTypes } from 'yargs';
import { OUTCOMES, type OutcomeName, SEVERITIES, type Severity } from '#domain/memory/records';
import { listOption, requiredOption, requiredWord, textOption } from '../command';
import { callAndShow, EVIDENCE_OPTION, PROJECT } from './calling';
import type { MemoryOptions } from './open';
import { describeDecisions, describeTraps, onGrounds } from './render';

const ID = requiredWord("The decision's id");

const MARKING = {
  reason: textOption('Why'),
  'corrected-rule': textOption('What to do instead; later agents are shown this'),
  'recurrence-guard': textOption('What keeps it from happening again'),
  severity: textOption(SEVERITIES.join(', ')),
  evidence: EVIDENCE_OPTION,
  'applies-to': listOption('A path or subject that the rule covers; repeat the flag for more'),
};

const mark = (args: MemoryOptions & InferredOptionTypes<typeof MARKING> & { id: string }, outcome: string) =>
  callAndShow(
    args,
    'override_decision_outcome',
    {
      decision_id: args.id,
      // Memory checks both of these, and names the nearest choice.
      outcome: outcome as OutcomeName,
      severity: args.severity as Severity | undefined,
      reason: args.reason,
      corrected_rule: args['corrected-rule'],
      recurrence_guard: args['recurrence-guard'],
      evidence_refs: args.evidence,
      applies_to: args['applies-to'],
    },
    ({ decision_id, status, grade }) => `${decision_id} is ${status}, ${onGrounds(grade)}.`,
  );

export const decisionCommands = (yargs: Argv<MemoryOptions>) =>
  yargs
    .command(
      'list [project]',
      'List the live decisions, newest first',
      (yargs) => yargs.positional('project', PROJECT).example('foundry memory decision list', ''),
      (args) => callAndShow(args, 'get_decisions', { project_key: args.project }, describeDecisions),
    )
    .command(
      'traps [project]',
      'List the decisions that proved wrong',
      (yargs) => yargs.positional('project', PROJECT).example('foundry memory decision traps shop', ''),
      (args) => callAndShow(args, 'get_known_traps', { project_key: args.project }, describeTraps),
    )
    .command(
      'mark <id> <outcome>',
      'Record how a decision turned out',
      (yargs) =>
        yargs
          .positional('id', ID)
          .positional('outcome', requiredWord(OUTCOMES.join(', ')))
          .options(MARKING)
          .example('foundry memory decision mark dec_3f… validated', ''),
      (args) => mark(args, args.outcome),
    )
    .command(
      'mark-wrong <id>',
      'Mark a decision incorrect, which makes it a known trap',
      (yargs) =>
        yargs
          .positional('id', ID)
          .options(MARKING)
          .example('foundry memory decision mark-wrong dec_3f… --corrected-rule "Never cache prices"', ''),
      (args) => mark(args, 'incorrect'),
    )
    .command(
      'supersede <id>',
      'Retire a decision that a later one replaces',
      (yargs) =>
        yargs
          .positional('id', ID)
          .option('by', requiredOption('The later decision'))
          .example('foundry memory decision supersede dec_3f… --by dec_9c…', ''),
      (args) =>
        callAndShow(
          args,
          'supersede_decision',
          { decision_id: args.id, by: args.by },
          ({ id }) => `${id} is superseded.`,
        ),
    )
    .demandCommand(1, 'name a decision command');
