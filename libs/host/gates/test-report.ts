import { dirname } from 'node:path';
import { hasCode, messageOf } from '#domain/errors';
import type { Gate } from '#domain/gates/gate';
import { isReportOf, testReportFault } from '#domain/gates/test-report';
import { randomHex } from '#domain/ids';
import type { Place, PlacedLaunch } from '../processes/place';
import type { Supervision } from '../processes/supervision';

/** The report that one run of a check owes. An older one is left in place, since its id gives it away. */
export class TestReport {
  private constructor(
    private readonly place: Place,
    private readonly path: string,
    private readonly runId: string,
  ) {}

  static async expect(supervision: Supervision, name: string, gate: Gate, place: Place) {
    const path = gate.test_report;
    if (path === undefined) return undefined;
    // As a step, so that whoever takes the session over expects the same id.
    const runId = await supervision.once(`${name}-run-id`, async () => randomHex(32));
    const report = new TestReport(place, path, runId);
    await report.makeFolder();
    return report;
  }

  /** Tells the check where to write the report, and under which id. */
  askIn(launch: PlacedLaunch): PlacedLaunch {
    const env = { ...launch.env, FOUNDRY_RUN_ID: this.runId };
    return { ...launch, env, pathVariables: { FOUNDRY_TEST_REPORT: this.path } };
  }

  /** What an interrupted attempt wrote must not speak for the next. */
  async discard(): Promise<void> {
    const { text } = await this.read();
    if (text !== undefined && isReportOf(this.runId, text)) await this.place.remove(this.path);
    await this.makeFolder();
  }

  async fault(): Promise<string | undefined> {
    const { text, unreadable } = await this.read();
    return unreadable ?? testReportFault(this.path, text, this.runId);
  }

  private async read(): Promise<{ text?: string; unreadable?: string }> {
    try {
      return { text: (await this.place.readFile(this.path)).toString() };
    } catch (error) {
      return hasCode(error, 'NOT_FOUND')
        ? {}
        : { unreadable: `The test report cannot be read: ${messageOf(error)}.` };
    }
  }

  private async makeFolder(): Promise<void> {
    // Whatever is in the way is named when the report is read.
    await this.place.makeFolder(dirname(this.path)).catch(() => {});
  }
}
