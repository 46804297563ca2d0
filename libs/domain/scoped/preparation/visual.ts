import { conform, oneOf, record, text } from '../../documents/schema';
import { invalid } from '../../errors';
import { markdownFacts, markdownText } from '../../markdown';
import { listSome, oneLine } from '../../text';
import type { FrozenFile } from '../paths';
import type { DesignReport } from './design';
import { checkedScreenshot, MOST_CAPTURES, SCREENSHOT_FIELDS, type Screenshot, viewOf } from './preview';
import { list, refuseRepeats } from './schema';

export const ASSESSMENTS = ['met', 'gap', 'unverified'] as const;

export interface VisualReport {
  design_sha256: string;
  summary: string;
  comparisons: (Screenshot & { assessment: (typeof ASSESSMENTS)[number]; observation: string })[];
}

export const VISUAL_SCHEMA = record({
  design_sha256: text('preparation.design.record.sha256 from the context.'),
  summary: text(),
  comparisons: list(
    record({
      ...SCREENSHOT_FIELDS,
      assessment: oneOf(ASSESSMENTS),
      observation: text('How hierarchy, controls, layout and behaviour compare with the baseline.'),
    }),
    1,
    MOST_CAPTURES,
    'Every approved view exactly once, each with a capture of the running result.',
  ),
});

export function parseVisual(value: unknown, design: DesignReport, designSha256: string): VisualReport {
  const { design_sha256, summary, comparisons } = conform<VisualReport>(
    'the visual review',
    VISUAL_SCHEMA,
    value,
  );
  if (design_sha256 !== designSha256)
    throw invalid(
      `visual.design_sha256 is not the approved Design's; compare with that one, ${designSha256}`,
    );
  const [approved, compared] = [(design.preview?.screenshots ?? []).map(viewOf), comparisons.map(viewOf)];
  refuseRepeats('the comparison of', compared);
  const unknown = compared.find((view) => !approved.includes(view));
  if (unknown) throw invalid(`the Design has no view ${unknown}; compare only the approved ones`);
  const missing = approved.filter((view) => !compared.includes(view));
  if (missing.length > 0)
    throw invalid(`the visual review lacks ${listSome(missing)}; compare every approved view`);
  return {
    design_sha256,
    summary,
    comparisons: comparisons.map((each) => ({
      ...checkedScreenshot(each),
      assessment: each.assessment,
      observation: each.observation,
    })),
  };
}

export const visualBlockers = ({ comparisons }: VisualReport) =>
  comparisons
    .filter(({ assessment }) => assessment !== 'met')
    .map((each) => `${viewOf(each)} (${each.assessment}): ${oneLine(each.observation, 300)}`);

interface Comparison {
  design: DesignReport;
  visual: VisualReport;
  baselines: readonly FrozenFile[];
  finals: readonly FrozenFile[];
  link: (path: string) => string;
}

/** Each view's baseline beside its final image, and under them the reviewer's judgment. */
export function visualMarkdown({ design, visual, baselines, finals, link }: Comparison): string {
  const views = visual.comparisons.map((final) => {
    const baseline = design.preview?.screenshots.find((shot) => viewOf(shot) === viewOf(final));
    const before = baselines.find(({ sha256 }) => sha256 === baseline?.sha256);
    const after = finals.find(({ sha256 }) => sha256 === final.sha256);
    const images = `| Baseline | Final |\n| --- | --- |\n| ![Baseline](${link(before?.path ?? '')}) | ![Final](${link(after?.path ?? '')}) |`;
    const facts = markdownFacts({
      Judgment: `${final.assessment}. ${final.observation}`,
      Baseline: `${before?.path} (${before?.sha256})`,
      Final: `${after?.path} (${after?.sha256})`,
      Note: before?.sha256 === after?.sha256 && 'the two files are byte for byte the same',
    });
    return `### ${markdownText(viewOf(final))}\n\n${images}\n\n${facts}`;
  });
  return [`Summary: ${markdownText(visual.summary)}`, ...views].join('\n\n');
}
