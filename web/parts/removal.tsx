import type { ReactNode } from 'react';
import type { Done } from '../api/actions';
import { ActionButton } from './controls';
import { More } from './form';

/** Says what removing does, and only then offers the button. */
export const Removal = ({
  name,
  act,
  children,
}: {
  name: string;
  act: () => Promise<Done>;
  children: ReactNode;
}) => (
  <More title="Remove…">
    <p>{children} This cannot be undone.</p>
    <div className="actions">
      <ActionButton act={act} label={`Remove for good: ${name}`}>
        Remove for good
      </ActionButton>
    </div>
  </More>
);
