import type { Argv } from 'yargs';
import { precondition } from '#domain/errors';
import { askedAbout } from '#domain/flows/appraisal';
import type { Rulings } from '#domain/flows/request';
import { withDaemon } from '../client/connect';
import { listOption, originOf, requiredWord, textOption, UsageError } from '../command';
import { withoutUnset } from '../output/format';
import { showPlain } from '../output/terminal';
import type { WorkOptions } from '../scoped/open';

export const feedbackCommand = (yargs: Argv<WorkOptions>) =>
  yargs.command(
    'feedback <item>',
    'Answer a flow that waits for your appraisal; with no flag, show what it asks',
    (yargs) =>
      yargs
        .positional('item', requiredWord("The item's id, or its beginning"))
        .options({
          approve: { type: 'boolean', describe: 'Resolve all that you do not reject' },
          resolve: listOption("A feedback's id; repeat the flag for more"),
          reject: listOption('The same, to send it back to forge'),
          reason: textOption('Why; needed with --reject'),
          add: listOption('New feedback of your own'),
          file: textOption('The artefact that --add is about (else the first)'),
        })
        .example('foundry flow feedback wi_3f9c --approve', ''),
    (args) =>
      withDaemon(args, async ({ foundry, extensions }) => {
        const { approve, resolve = [], reject = [], reason, add = [], file } = args;
        if (reject.length > 0 && !reason?.trim()) throw new UsageError('--reject needs --reason');
        const { item } = await extensions.findWorkItem({ id_prefix: args.item });
        if (item?.state !== 'needs_decision' || item.failure_kind !== 'human_appraisal')
          throw precondition(`${item?.id} waits for no appraisal; see \`foundry queue show ${item?.id}\``);
        if (!approve && resolve.length + reject.length + add.length === 0)
          return showPlain(
            args,
            withoutUnset(item),
            [item.reason.replace(/; (?=\w{26} \()/g, '\n  '), ...item.options].join('\n'),
          );
        const asked = askedAbout(item.reason);
        const unknown = [...resolve, ...reject].find((id) => !asked.some((each) => each.id === id));
        if (unknown !== undefined)
          throw precondition(
            `${item.id} asks about no feedback "${unknown}"; run this with no flag for the ids`,
          );
        const unanswered = asked
          .flatMap(({ id, deadlocked }) => (deadlocked ? id : []))
          .filter((id) => !approve && ![...resolve, ...reject].includes(id));
        if (unanswered.length > 0)
          throw precondition(
            `${unanswered.join(', ')} is deadlocked and has no answer; add --resolve, --reject or --approve`,
          );
        const settled = [
          ...reject.map((id) => ({ id, state: 'rejected' as const })),
          ...resolve.map((id) => ({ id, state: 'resolved' as const })),
        ];
        const rulings: Rulings = { approve, settled, reason, raised: add.map((text) => ({ file, text })) };
        const { item: next } = await foundry.resumeWorkItem({
          id: item.id,
          operator_origin: originOf(undefined),
          flow_rulings_json: JSON.stringify(rulings),
        });
        showPlain(
          args,
          next && withoutUnset(next),
          `The flow goes on as ${next?.id}. Follow it with \`foundry logs ${next?.id} -f\`.`,
        );
      }),
  );
