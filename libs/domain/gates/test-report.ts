import { numberAt, textAt, tryParseJson } from '../json';

export const isReportOf = (runId: string, text: string) =>
  textAt(tryParseJson(text.trim()), 'run_id') === runId;

/** Why a check's report does not show that tests ran and passed in this very run. */
export function testReportFault(file: string, text: string | undefined, runId: string): string | undefined {
  if (text === undefined) return `The check wrote no ${file}.`;
  const report = tryParseJson(text.trim());
  const [executed, passed, failed, skipped] = ['executed', 'passed', 'failed', 'skipped'].map((count) =>
    numberAt(report, 'tests', count),
  );
  if (executed === undefined || passed === undefined || failed === undefined || skipped === undefined)
    return `${file} is not like {"run_id", "tests": {"executed", "passed", "failed", "skipped"}}.`;
  if (!isReportOf(runId, text)) return `${file} is from another run: its run_id must be $FOUNDRY_RUN_ID.`;
  if (failed > 0) return `${file} says that ${failed} failed.`;
  if (passed === 0) return `${file} says that no test passed.`;
  // Runners differ on whether a skipped test was executed.
  return [passed, skipped].every(Number.isSafeInteger) &&
    (executed === passed || executed === passed + skipped)
    ? undefined
    : `The counts in ${file} do not add up.`;
}
