import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type FlowConfig, lawsFor } from '#domain/flows/config/config';
import { matcherOf } from '#domain/flows/patterns';
import {
  type Complaint,
  readComplaint,
  VALIDATOR_TIMEOUT_SECS,
  type ValidatorError,
  validatorCommand,
} from '#domain/flows/validation';
import { declared } from '#domain/graph/rows';
import { oneLine } from '#domain/text';
import { type FinishedCheck, runCheck } from '#host/gates/run-check';
import { writeReceipt } from '#host/gates/write-receipt';
import { workingTree } from '#host/git/working-tree';
import { readLines } from '#stores/files/lines';
import { gitOf, type Site } from './site';

const MOST_LINES = 200;

export async function filesOfType(site: Site, config: FlowConfig, typeId: string): Promise<string[]> {
  const isOfType = matcherOf(declared(config.artefactTypes, 'artefact type', typeId).filePatterns);
  const paths = await gitOf(site).list(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  return [...new Set(paths)].filter((path) => isOfType(path) && existsSync(join(site.root, path))).sort();
}

/** Runs every validator that applies to a type, and leaves a receipt of that. */
export async function runValidators(site: Site, config: FlowConfig, typeId: string, label: string) {
  const files = await filesOfType(site, config, typeId);
  const { filePatterns } = declared(config.artefactTypes, 'artefact type', typeId);
  const isOfType = matcherOf(filePatterns);
  const tree = await workingTree(site.root);
  const items: Complaint[] = [];
  const errors: ValidatorError[] = [];
  return site.supervise(label, async (supervision, name) => {
    const runs: FinishedCheck[] = [];
    for (const law of lawsFor(config, typeId)) {
      for (const validator of law.validators) {
        const command = validatorCommand(validator.command, files, filePatterns);
        if (command === undefined) continue;
        const ids = { lawId: law.id, validatorId: validator.id };
        const gate = {
          name: `${law.id}:${validator.id}`,
          command,
          cwd: '.',
          timeout: VALIDATOR_TIMEOUT_SECS,
          required: true,
        };
        const { result, logs } = await runCheck(supervision, `${name}-${runs.length}`, gate, site.place);
        let lines = 0;
        for (const { text } of readLines(logs.stdout, 0, { unterminated: true, maxLineBytes: 65_536 })) {
          if (text.trim() === '') continue;
          if (++lines > MOST_LINES) break;
          const read = readComplaint(supervision.redact(text), isOfType);
          if ('type' in read) errors.push({ ...ids, ...read });
          else items.push({ ...ids, ...read });
        }
        // Linters exit 1 when they complain. One that fails with nothing to say, or is cut short, has checked nothing.
        if (!result.passed && (lines === 0 || result.exit_code < 0))
          errors.push({
            ...ids,
            type: 'exit',
            message: `it failed with exit code ${result.exit_code}: ${oneLine(result.output.slice(-300))}`,
          });
        runs.push({ logs, result: { ...result, passed: result.passed && lines === 0 } });
      }
    }
    const receipt =
      runs.length > 0
        ? await supervision.once(`${name}-receipt`, () =>
            writeReceipt(site.receipts, { project: site.project, tree }, runs),
          )
        : undefined;
    return { ok: errors.length === 0, validatorsRun: runs.length, items, errors, receipt: receipt?.id };
  });
}
