import { invalid, precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { parseTestReport } from '#domain/products/documents';
import type { StageRecord } from '#domain/products/product';
import { assessCriteria, WRITE_SUMMARY } from '#domain/products/prompts';
import { DOCUMENTS, SUMMARY, VERIFICATION } from '#domain/products/stages';
import { requiredJsonIn } from '#domain/providers/output';
import { projectPath } from '#domain/scoped/paths';
import { oneLine } from '#domain/text';
import { formatStore } from '#stores/files/json-store';
import { readWork } from './building';
import type { StageRun } from './stage-run';

const MOST_CITED_BYTES = 32 * 1024 * 1024;

function cite(run: StageRun, given: string) {
  const path = projectPath('the cited file', given);
  if (DOCUMENTS.includes(path))
    throw invalid(`${path} only says what should be; cite the code and the tests`);
  return { path, sha256: sha256(run.checkout.bytesOf(path, MOST_CITED_BYTES)) };
}

/** What is found wanting becomes the next Build's work. */
async function sendBack(run: StageRun, findings: string[]): Promise<never> {
  const { checkout } = run;
  await checkout.update({ build: checkout.product.build && { ...checkout.product.build, findings } });
  throw precondition(`${oneLine(findings.join(' '), 400)} The next run goes back to Build to mend that.`);
}

/** Foundry's checks must pass, and a specialist who cannot write must find every criterion met. */
export async function verify(run: StageRun): Promise<Partial<StageRecord>> {
  const { checkout } = run;
  const { criteria, checks } = readWork(checkout);
  const checked = await checkout.checkAfresh();
  if (checked.failures.length > 0) return sendBack(run, checked.failures);
  const code = await checkout.hashOfCode();
  const turn = { name: 'assess', subject: code, request: assessCriteria(checked.results) };
  const report = await run.askUntilValid(turn, (answer) => {
    const { summary, criteria: assessed } = parseTestReport(requiredJsonIn(answer), criteria);
    return {
      summary,
      criteria: assessed.map(({ id, status, observation, files }) => ({
        id,
        status,
        observation,
        checks: checks[id],
        files: files.map((path) => cite(run, path)),
      })),
    };
  });
  if ((await checkout.hashOfCode()) !== code)
    throw precondition(
      'files changed while they were assessed, so the report does not count; see `git status`, and run it again',
    );
  const receipt = checked.receipt?.id;
  const text = formatStore({ schema_version: 1, receipt, ...report });
  checkout.write(VERIFICATION, text);
  const wanting = report.criteria.filter(({ status }) => status !== 'pass');
  if (wanting.length > 0)
    return sendBack(
      run,
      wanting.map(({ id, status, observation }) => `${id} (${status}): ${observation}`),
    );
  return { basis: checkout.basis(code), receipt, report: sha256(text) };
}

/** Writes the summary, and commits it once the checks have passed on the whole. Nothing leaves the machine. */
export async function release(run: StageRun): Promise<Partial<StageRecord>> {
  const { checkout } = run;
  const code = await checkout.hashOfCode();
  await run.askUntilValid({ name: 'summary', request: WRITE_SUMMARY, writes: [SUMMARY] }, () => {
    if (checkout.read(SUMMARY).trim() === '') throw invalid(`${SUMMARY} is empty; write it`);
  });
  if ((await checkout.hashOfCode()) !== code)
    throw precondition('other files than the summary changed, so the product must be tested again');
  const checked = await checkout.checkAfresh();
  if (checked.failures.length > 0) throw precondition(oneLine(checked.failures.join(' '), 400));
  return checkout.commit(checked, 'Record the summary');
}
