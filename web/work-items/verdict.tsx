import type { Review } from '#proto/extensions';
import { Bullets } from '../parts/layout';
import { Badge, Prose } from '../parts/text';

const WORDS: Record<string, string> = { blocked_on_decision: 'question', runner_error: 'unfinished' };

export const Verdict = ({ review: { verdict, findings, remarks } }: { review: Omit<Review, 'at'> }) => (
  <div className="verdict">
    <div>
      <Badge of={verdict} as={WORDS[verdict]} />
    </div>
    {verdict === 'remainder' ? (
      <Bullets of={findings} />
    ) : (
      findings.map((text) => <Prose key={text} text={text} />)
    )}
    {remarks && <Prose className={findings.length > 0 ? 'muted' : ''} text={remarks} />}
  </div>
);
