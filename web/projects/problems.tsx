import type { ReactNode } from 'react';
import { withoutFlags } from '#domain/dashboard/wording';
import { causeAndFix } from '#domain/registry/cause-and-fix';
import { plural } from '#domain/text';
import type { ProjectProblem } from '#proto/extensions';
import { Sentence } from '../parts/text';
import './projects.css';

/** A file's name keeps its case. */
const asSentence = (text: string) =>
  text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.?!]$/, '$&.');

const Problem = ({ cause, fix, children }: { cause: string; fix?: string; children?: ReactNode }) => (
  <div className="problem">
    <p>
      <Sentence text={asSentence(cause)} />
    </p>
    {(fix || children) && (
      <p>
        {fix && <Sentence text={asSentence(withoutFlags(fix))} />} {children}
      </p>
    )}
  </div>
);

/** One of Foundry's messages, which read "cause; fix". */
export function Refusal({ message, children }: { message: string; children?: ReactNode }) {
  const [cause, fix] = causeAndFix(withoutFlags(message));
  return (
    <Problem cause={cause} fix={fix}>
      {children}
    </Problem>
  );
}

export const Problems = ({ of }: { of: readonly ProjectProblem[] }) =>
  of.map(({ cause, fix }) => <Problem key={cause} cause={cause} fix={fix} />);

export function HealthBadge({ problems, isRed }: { problems: number; isRed: boolean }) {
  if (problems > 0) return <span className="badge bad">{plural(problems, 'problem')}</span>;
  return (
    <span className={isRed ? 'badge warn' : 'badge good'}>
      {isRed ? 'last validation failed' : 'healthy'}
    </span>
  );
}
