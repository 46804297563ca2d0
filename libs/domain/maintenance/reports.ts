import type { Spend } from '../agents/cost';
import { markdownText } from '../markdown';

export interface ReportSection {
  title: string;
  lines: string[];
}

const escaped = (text: string) => markdownText(text, 1000);

export function markdownReport(title: string, sections: readonly ReportSection[]): string {
  const filled = sections.filter(({ lines }) => lines.length > 0);
  const body = filled.map(
    (section) =>
      `## ${escaped(section.title)}\n\n${section.lines.map((line) => `- ${escaped(line)}`).join('\n')}`,
  );
  return `# ${title}\n\n${body.join('\n\n') || 'Nothing to report.'}\n`;
}

export function spendLines(spend: Spend | undefined): string[] {
  if (!spend) return [];
  const cost =
    spend.usd === undefined ? 'cost unknown' : `$${spend.usd.toFixed(2)} (${spend.basis.replace('_', ' ')})`;
  return [`${spend.sessions} agent sessions, ${spend.input_tokens + spend.output_tokens} tokens, ${cost}`];
}
