import { isObject, isOneOf, numberAt, textAt, tryParseJson, valueAt } from '../../json';
import type { AgentReport } from '../adapter';
import { tokens } from '../cost';
import { FAULT_KINDS } from '../faults';

interface CommandOutput {
  model: string;
  stdout: string;
  /** The text of FOUNDRY_RESULT_FILE, if the program wrote it. */
  resultFile: string | undefined;
  exited: boolean;
}

export function commandReport({ model, stdout, resultFile, exited }: CommandOutput): AgentReport {
  const result = tryParseJson(resultFile ?? '');
  const usage = valueAt(result, 'usage');
  const error = valueAt(result, 'error');
  const kind = textAt(error, 'kind');
  const counts = {
    input_tokens: numberAt(usage, 'input_tokens'),
    output_tokens: numberAt(usage, 'output_tokens'),
  };
  return {
    answer: stdout,
    // A program has no final event, but one that gave both its answer and its result has finished.
    finished: exited || (isObject(result) && stdout.trim() !== ''),
    heardFromModel: true,
    error: error
      ? {
          message: textAt(error) ?? textAt(error, 'message') ?? kind ?? 'no message',
          kind: isOneOf(FAULT_KINDS, kind) ? kind : undefined,
          retryAfter: textAt(error, 'retry_at'),
        }
      : undefined,
    usage: (counts.input_tokens ?? counts.output_tokens) === undefined ? {} : { [model]: tokens(counts) },
    costUsd: numberAt(usage, 'cost_usd'),
  };
}
