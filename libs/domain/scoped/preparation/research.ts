import { conform, record, text } from '../../documents/schema';
import { invalid } from '../../errors';
import { bullets, markdownText } from '../../markdown';
import { list } from './schema';
import type { Capture, CapturedSource } from './sources';

export interface ResearchReport {
  summary: string;
  findings: { claim: string; source: string; quote: string }[];
  limitations: string[];
}

export const RESEARCH_SCHEMA = record({
  summary: text('What the sources mean for this work.'),
  findings: list(
    record({
      claim: text(),
      source: text('The id of a captured source, such as S1.'),
      quote: text("20 to 1000 characters of that source's excerpt, word for word."),
    }),
    1,
    20,
  ),
  limitations: { ...list(text(), 0, 50, 'What the sources do not show.'), type: ['array', 'string'] },
});

const collapsed = (words: string) => words.replace(/\s+/g, ' ').trim();

export function parseResearch(value: unknown, { sources }: Capture): ResearchReport {
  const report = conform<ResearchReport>('the Research', RESEARCH_SCHEMA, value);
  const captured = sources.filter((source) => source.status === 'captured');
  const findings = report.findings.map(({ claim, source: id, quote }, index) => {
    const field = `the Research: findings[${index}]`;
    const source = captured.find((each) => each.id === id.trim().toUpperCase());
    if (!source)
      throw invalid(
        `${field}.source is no captured source; use one of ${captured.map((each) => each.id).join(', ')}`,
      );
    const { length } = [...collapsed(quote)];
    if (length < 20 || length > 1000)
      throw invalid(`${field}.quote has ${length} characters; quote 20 to 1000`);
    if (!collapsed(source.excerpt).includes(collapsed(quote)))
      throw invalid(`${field}.quote does not occur in the excerpt of ${source.id}; copy it word for word`);
    return { claim, source: source.id, quote };
  });
  return {
    summary: report.summary,
    findings,
    limitations: [report.limitations].flat().filter((limit) => limit.trim() !== ''),
  };
}

const describeSource = (source: CapturedSource) =>
  `${source.id}, ${source.location}: ` +
  (source.status === 'captured'
    ? `read at ${source.captured_at} (${source.sha256})${source.truncated ? ', of which only the beginning was seen' : ''}`
    : `unavailable, as ${source.reason}`);

export function researchMarkdown(
  { summary, findings, limitations }: ResearchReport,
  { sources }: Capture,
): string {
  const localOnly = sources.every(({ kind, status }) => kind === 'local' || status !== 'captured');
  const limits = [
    ...limitations,
    ...(localOnly ? ["It is limited to the project's own documents: no outside source was read."] : []),
    'A quote shows what a source said when it was read, not that it is true or that anyone wants this.',
  ];
  return [
    `Summary: ${markdownText(summary)}`,
    `### Findings\n\n${bullets(findings.map(({ claim, source, quote }) => `${claim} (${source}: "${quote}")`))}`,
    `### Sources\n\n${bullets(sources.map(describeSource))}`,
    `### Limitations\n\n${bullets(limits)}`,
  ].join('\n\n');
}
