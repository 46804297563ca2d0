import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode, messageOf } from '#domain/errors';
import type { Gate } from '#domain/gates/gate';
import { isReportOf, testReportFault } from '#domain/gates/test-report';
import { randomHex } from '#domain/ids';
import type { Environment } from '#domain/processes/environment';
import { existsWithoutLinks, readPlainFile } from '#stores/scoped/plain-files';
import type { Supervision } from '../processes/supervision';

/** The report that one run of a check owes. An older one is left in place, since its id gives it away. */
export class TestReport {
  private constructor(
    private readonly root: string,
    private readonly path: string,
    private readonly runId: string,
  ) {}

  static async expect(supervision: Supervision, name: string, gate: Gate, root: string) {
    const path = gate.test_report;
    if (path === undefined) return undefined;
    // As a step, so that whoever takes the session over expects the same id.
    const runId = await supervision.step(`${name}-run-id`, async () => randomHex(32));
    const report = new TestReport(root, path, runId);
    report.makeFolder();
    return report;
  }

  get env(): Environment {
    return { FOUNDRY_RUN_ID: this.runId, FOUNDRY_TEST_REPORT: join(this.root, this.path) };
  }

  /** What an interrupted attempt wrote must not speak for the next. */
  discard(): void {
    const { text } = this.read();
    if (text !== undefined && isReportOf(this.runId, text)) rmSync(join(this.root, this.path));
    this.makeFolder();
  }

  fault(): string | undefined {
    const { text, unreadable } = this.read();
    return unreadable ?? testReportFault(this.path, text, this.runId);
  }

  private read(): { text?: string; unreadable?: string } {
    try {
      return { text: readPlainFile(this.root, this.path).toString() };
    } catch (error) {
      return hasCode(error, 'NOT_FOUND')
        ? {}
        : { unreadable: `The test report cannot be read: ${messageOf(error)}.` };
    }
  }

  private makeFolder(): void {
    try {
      if (!existsWithoutLinks(this.root, this.path))
        mkdirSync(dirname(join(this.root, this.path)), { recursive: true });
    } catch {
      // Whatever is in the way is named when the report is read.
    }
  }
}
