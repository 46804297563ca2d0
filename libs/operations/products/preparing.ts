import { join } from 'node:path';
import { markdownText } from '#domain/markdown';
import { checkDesign, parseCriteria } from '#domain/products/documents';
import { CHOOSE_SOURCES, reportFindings, WRITE_DESIGN, WRITE_PLAN } from '#domain/products/prompts';
import { DESIGN, PLAN, RESEARCH } from '#domain/products/stages';
import { requiredJsonIn } from '#domain/providers/output';
import { parseResearch, researchMarkdown } from '#domain/scoped/preparation/research';
import { captureOf, parseSelection } from '#domain/scoped/preparation/sources';
import { Stopped } from '#host/processes/supervision';
import { readSources } from '#host/scoped/preparation/capture';
import { INTERNET } from '#host/scoped/preparation/https-reader';
import { replaceFile } from '#stores/files/atomic';
import { readDocument } from './observe';
import type { StageRun } from './stage-run';

/** The specialist chooses the sources and reports on them. Foundry reads them, and checks every quote. */
export async function research(run: StageRun): Promise<void> {
  const capture = await run.askUntilValid({ name: 'sources', request: CHOOSE_SOURCES }, async (answer) => {
    const selection = parseSelection(requiredJsonIn(answer));
    run.observer.begin('reading the sources');
    const read = await readSources(run.root, selection, INTERNET, run.signal);
    if (run.signal.aborted) throw new Stopped();
    return captureOf(read.map(({ source }) => source));
  });
  const report = await run.askUntilValid({ name: 'findings', request: reportFindings(capture) }, (answer) =>
    parseResearch(requiredJsonIn(answer), capture),
  );
  const title = `# Research for ${markdownText(run.product.name)}`;
  replaceFile(
    join(run.root, RESEARCH),
    `${title}\n\n${researchMarkdown(report, capture).replace(/^###/gm, '##')}\n`,
  );
}

export async function plan(run: StageRun): Promise<void> {
  await run.askUntilValid({ name: 'write', request: WRITE_PLAN, writes: [PLAN] }, () =>
    parseCriteria(readDocument(run.root, PLAN)),
  );
}

export async function design(run: StageRun): Promise<void> {
  const criteria = parseCriteria(readDocument(run.root, PLAN));
  await run.askUntilValid({ name: 'write', request: WRITE_DESIGN, writes: [DESIGN] }, () =>
    checkDesign(readDocument(run.root, DESIGN), criteria),
  );
}
