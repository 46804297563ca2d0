import { conform } from '#domain/documents/schema';
import { invalid } from '#domain/errors';

import { optionalText, takes } from '#domain/memory/arguments';
import { receiptPassed } from '#domain/receipts/receipt';
import { listSome } from '#domain/text';
import { checkCheckout } from '#operations/gates/check-checkout';
import { given } from '#operations/memory/call';
import { describeProgress, shownCheck } from '../checks';
import type { Binding, Tool } from '../tool';

const DESCRIPTION =
  "Call this when your change is ready, and before you resolve a loop or a finding or judge a decision. Foundry runs the checks that are committed on the project's trunk, on the files of this checkout as they stand; you need not commit, and you cannot choose the command. Edit nothing until it returns. Returns {ref, passed, tree, checks}, with the output of each check that failed. Put ref in evidence_refs: it is verified evidence. A failed run has a ref too, which can confirm a finding or show a decision to be incorrect. It refuses a checkout that has changed what defines the checks.";

export function runChecksTool({ context, memory }: Binding): Tool {
  const { key, name, root, registered } = memory.project;
  const schema = takes({}, { project_key: optionalText(`Not needed. It can only be "${key}".`) });

  return {
    name: 'run_checks',
    description: DESCRIPTION,
    schema,
    async run(args, { signal, progress }) {
      const asked = given(conform<{ project_key?: string }>('run_checks', schema, args).project_key) ?? key;
      if (asked !== key)
        throw invalid(
          `this server checks "${key}", not "${asked}"; leave project_key out, or use that project's server`,
        );
      // Ignoring a command would let the caller believe that the receipt covers it.
      const others = Object.keys(args).filter((argument) => argument !== 'project_key');
      if (others.length > 0)
        throw invalid(
          `run_checks runs only the project's own checks, all of them; leave out ${listSome(others)}`,
        );
      const { receipt, results, created } = await checkCheckout(context, {
        root,
        projectName: name,
        registered,
        receipts: memory.receiptSink(context),
        signal,
        onCheck: (check) => progress(describeProgress(check)),
      });
      return {
        ref: `receipt:${receipt.id}`,
        passed: receiptPassed(receipt),
        tree: receipt.tree,
        checks: results.map(shownCheck),
        ...(created.length > 0 && {
          warning: `the checks wrote ${listSome(created, 20)}, and tree is from before that; have git ignore what they write`,
        }),
      };
    },
  };
}
