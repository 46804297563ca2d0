import { join } from 'node:path';
import { argvOf, type Command, commandText, type Gate, type GateResult } from '#domain/gates/gate';
import { testReportFault } from '#domain/gates/test-report';
import { sha256 } from '#domain/ids';
import { MAX_INPUT_BYTES } from '#domain/limits';
import { allowedEnvironment, type Environment, numberSetting } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { readTail } from '#stores/files/lines';
import type { CheckLogs } from '#stores/receipts/receipt-store';
import type { Launch } from '../processes/runner';
import { runRepeatable, type Supervision } from '../processes/supervision';
import { tailOf } from './setup';

export interface FinishedCheck {
  result: GateResult;
  logs: CheckLogs;
}

interface CheckPlace {
  /** The top of the working tree. */
  root: string;
  /** Joins the variables that the gate is allowed. */
  env?: Environment;
  /** Comes before an interrupted check is run again. */
  reset?: () => Promise<void>;
}

export function launchOf({ env }: Supervision, gate: Gate, command: Command, place: CheckPlace): Launch {
  return {
    argv: argvOf(command),
    cwd: join(place.root, gate.cwd),
    env: { ...allowedEnvironment(env, gate.environment), ...place.env },
    deadline_ms: gate.timeout * 1000 * (numberSetting(env.FOUNDRY_GATE_TIMEOUT_SCALE, 1) || 1),
  };
}

/** Runs one check under a keeper, in sessions named after `name`. */
export async function runCheck(
  supervision: Supervision,
  name: string,
  gate: Gate,
  place: CheckPlace,
): Promise<FinishedCheck> {
  // From the session's folder, so that a worker which takes the check over expects the same.
  const runId = sha256(supervision.sessionFolder(name)).slice(0, 24);
  const report = gate.test_report && join(place.root, gate.test_report);
  const env = { ...place.env, ...(report && { FOUNDRY_RUN_ID: runId, FOUNDRY_TEST_REPORT: report }) };
  const launch = launchOf(supervision, gate, gate.command, { ...place, env });
  const { exit, files } = await runRepeatable(supervision, name, launch, place.reset);
  supervision.checkpoint();
  const ending = exit.exit_code === undefined ? `The check ${describeExit(exit, launch)}.` : '';
  const reportFault =
    report && succeeded(exit)
      ? testReportFault(`${gate.test_report}`, readTail(report, MAX_INPUT_BYTES) || undefined, runId)
      : undefined;
  return {
    logs: { name: gate.name, stdout: files.stdout, stderr: files.stderr },
    result: {
      name: gate.name,
      command: commandText(gate.command),
      passed: succeeded(exit) && reportFault === undefined,
      required: gate.required,
      output: [tailOf(supervision, files), ending, reportFault].filter(Boolean).join('\n'),
      exit_code: exit.exit_code ?? -1,
      duration_ms: exit.duration_ms,
    },
  };
}
