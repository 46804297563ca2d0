import { join } from 'node:path';
import { argvOf, type Command, commandText, type Gate, type GateResult } from '#domain/gates/gate';
import { allowedEnvironment, type Environment, numberSetting } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import type { CheckLogs } from '#stores/receipts/receipt-store';
import type { Launch } from '../processes/runner';
import { runRepeatable, type Supervision } from '../processes/supervision';
import { tailOf } from './setup';
import { TestReport } from './test-report';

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
  const report = await TestReport.expect(supervision, name, gate, place.root);
  const launch = launchOf(supervision, gate, gate.command, {
    ...place,
    env: { ...place.env, ...report?.env },
  });
  const { exit, files } = await runRepeatable(supervision, name, launch, async () => {
    await place.reset?.();
    report?.discard();
  });
  supervision.checkpoint();
  // As a step, since the tree may have been restored by the time that another worker gets here.
  const reportFault =
    report && succeeded(exit) && (await supervision.step(`${name}-report`, async () => report.fault() ?? ''));
  const ending = exit.exit_code === undefined ? `The check ${describeExit(exit, launch)}.` : '';
  return {
    logs: { name: gate.name, stdout: files.stdout, stderr: files.stderr },
    result: {
      name: gate.name,
      command: commandText(gate.command),
      passed: succeeded(exit) && !reportFault,
      required: gate.required,
      output: [tailOf(supervision, files), ending, reportFault].filter(Boolean).join('\n'),
      exit_code: exit.exit_code ?? -1,
      duration_ms: exit.duration_ms,
    },
  };
}
