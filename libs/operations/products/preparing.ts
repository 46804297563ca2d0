import { markdownText } from '#domain/markdown';
import { checkDesign, parseCriteria } from '#domain/products/documents';
import { CHOOSE_SOURCES, reportFindings, WRITE_DESIGN, WRITE_PLAN } from '#domain/products/prompts';
import { DESIGN, PLAN, RESEARCH } from '#domain/products/stages';
import { requiredJsonIn } from '#domain/providers/output';
import { parseResearch, researchMarkdown } from '#domain/scoped/preparation/research';
import { parseSelection } from '#domain/scoped/preparation/sources';
import type { StageRun } from './stage-run';

/** The specialist chooses the sources and reports on them. Foundry reads them, and checks every quote. */
export async function research(run: StageRun): Promise<void> {
  const { checkout } = run;
  const capture = await run.askUntilValid({ name: 'sources', request: CHOOSE_SOURCES }, (answer) =>
    checkout.capture(parseSelection(requiredJsonIn(answer))),
  );
  const report = await run.askUntilValid({ name: 'findings', request: reportFindings(capture) }, (answer) =>
    parseResearch(requiredJsonIn(answer), capture),
  );
  const title = `# Research for ${markdownText(checkout.product.name)}`;
  checkout.write(RESEARCH, `${title}\n\n${researchMarkdown(report, capture).replace(/^###/gm, '##')}\n`);
}

export async function plan(run: StageRun): Promise<void> {
  await run.askUntilValid({ name: 'write', request: WRITE_PLAN, writes: [PLAN] }, () =>
    parseCriteria(run.checkout.read(PLAN)),
  );
}

export async function design(run: StageRun): Promise<void> {
  const criteria = parseCriteria(run.checkout.read(PLAN));
  await run.askUntilValid({ name: 'write', request: WRITE_DESIGN, writes: [DESIGN] }, () =>
    checkDesign(run.checkout.read(DESIGN), criteria),
  );
}
