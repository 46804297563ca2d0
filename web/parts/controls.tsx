import { type ReactNode, useContext } from 'react';
import { type Done, useAction } from '../api/actions';
import { HasLeft } from './steady-list';

interface ActionProps {
  act: () => Promise<Done>;
  /** For a button among many that read alike. */
  label?: string;
  className?: string;
  /** The key that presses it, while the focus is in its entry. */
  shortcut?: string;
  children: ReactNode;
}

export function ActionButton({ act, label, className, shortcut, children }: ActionProps) {
  const { run, busy, isPending } = useAction(act);
  const hasLeft = useContext(HasLeft);
  return (
    <button
      type="button"
      className={className}
      aria-label={label}
      aria-keyshortcuts={shortcut}
      aria-disabled={busy || hasLeft}
      data-pending={isPending}
      onClick={() => hasLeft || run()}
    >
      {children}
    </button>
  );
}
