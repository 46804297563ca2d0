import { conform, type Schema } from '#domain/documents/schema';
import { messageOf } from '#domain/errors';
import { type BranchKind, kindOfBranch } from '#domain/flows/branches';
import { isObject } from '#domain/json';
import { checkNesting, checkSize } from '#domain/limits';
import { timestamp } from '#domain/time';
import { FolderPlace } from '#host/folder-place';
import { attended } from '#host/processes/attended';
import { signed } from '#host/receipts/signing';
import { branchOf, requireBranch, type Site } from '#operations/flows/site';
import { ifPossible } from '#stores/files/if-possible';
import { configWarnings } from '#stores/flows/config-files';
import { appendTrace } from '#stores/flows/snapshots';
import type { Binding, Tool } from '../tool';

const BRANCHES = { read: [], any: [], work: ['work', 'dry-run'], config: ['config'] } satisfies Record<
  string,
  BranchKind[]
>;

export const TEXT: Schema = { type: 'string' };
export const CONFIRM = { confirm: { type: 'boolean' } };

/** `where` is the branch that it needs; `read` needs none, and changes nothing. */
export type DefineTool = <Arguments>(
  name: string,
  where: keyof typeof BRANCHES,
  description: string,
  schema: Schema,
  run: (site: Site, args: Arguments) => unknown,
) => Tool;

/** The tools that show, change or begin to obey the config. `config_validate_*` warn of the text that they are given. */
const WARNING_TOOLS =
  /^(config_(?!validate)|memory_(validate|init|create)|extractor_create|workfile_create|orchestrate|validate_run|appraisers_select|assay_run)/;

/** A list stays a list, so its first entry carries the warnings. */
function withWarnings(result: unknown, warnings: readonly string[] = []): unknown {
  if (warnings.length === 0) return result;
  if (Array.isArray(result))
    return result.map((entry, index) => withWarnings(entry, index === 0 ? warnings : []));
  return isObject(result) ? { ...result, warnings: result.warnings ?? warnings } : result;
}

/** These tools answer a failure with `{error}`, and on a dry run's branch every call is traced. */
export function toolDefiner({ context, memory }: Binding): DefineTool {
  const { root, name: project } = memory.project;
  return (name, where, description, schema, run) => ({
    name: `foundry_${name}`,
    description:
      BRANCHES[where].length > 0
        ? `${description} It needs a ${BRANCHES[where].join(' or ')} branch.`
        : description,
    schema,
    readOnly: where === 'read',
    async run(args, { signal, progress }) {
      const site: Site = {
        root,
        place: new FolderPlace(root),
        env: context.env,
        project,
        receipts: memory.receiptSink(context),
        sign: (claims) => signed(context, claims),
        supervise(label, work) {
          progress(`running ${label}`);
          return attended(context, signal, (supervision) => work(supervision, label));
        },
      };
      const [began, branch] = [Date.now(), await branchOf(site)];
      let outcome: { result: unknown } | { error: string };
      try {
        checkSize(`the input of ${name}`, Buffer.byteLength(JSON.stringify(args)));
        checkNesting(`the input of ${name}`, JSON.stringify(args));
        const checked = conform<Parameters<typeof run>[1]>(`foundry_${name}`, schema, args);
        if (BRANCHES[where].length > 0) await requireBranch(site, ...BRANCHES[where]);
        const result = await run(site, checked);
        const warnings = WARNING_TOOLS.test(name) ? ifPossible(() => configWarnings(root)) : [];
        outcome = { result: withWarnings(result, warnings) };
      } catch (error) {
        outcome = { error: context.redact(messageOf(error)) };
      }
      if (kindOfBranch(branch) === 'dry-run' && (await branchOf(site)) === branch) {
        const traced = 'apiKey' in args ? { ...args, apiKey: '[redacted]' } : args;
        appendTrace(root, branch, {
          ts: timestamp(began),
          tool: `foundry_${name}`,
          args: traced,
          ...outcome,
          duration_ms: Date.now() - began,
        });
      }
      return 'result' in outcome ? outcome.result : outcome;
    },
  });
}
