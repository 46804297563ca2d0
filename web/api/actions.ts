import { useMutation } from '@tanstack/react-query';
import { useRef } from 'react';
import { queries } from './calls';
import { signal } from './signal';

const GOOD_NEWS_MS = 6000;
const UNDOABLE_MS = 20_000;
/** The longest that the two presses of a double click or a double tap are apart. */
const DOUBLE_CLICK_MS = 500;

/** What an action says of itself. `undo` takes it back. */
export type Done = string | { text: string; undo?: () => Promise<Done>; href?: string };

type Outcome = Exclude<Done, string> & { failed: boolean; at: number };

/** The outcome of the last action. It is shown apart, since the card that it was made on has often gone by then. */
export const outcome = signal<Outcome | undefined>(undefined);

/** True just after a press, when the next one would hit whatever has taken the button's place. */
const justPressed = signal(false);
const byPointer = signal(false);

function tell(done: Done, failed: boolean): void {
  const news = { ...(typeof done === 'string' ? { text: done } : done), failed, at: Date.now() };
  outcome.set(news);
  const lastsMs = news.undo ? UNDOABLE_MS : GOOD_NEWS_MS;
  if (!failed) setTimeout(() => outcome.get() === news && outcome.set(undefined), lastsMs);
}

/** `run` does nothing while `busy`, which lasts until the page shows what the action did. */
export function useAction<Input = void>(act: (input: Input) => Promise<Done>) {
  const underWay = useRef(false);
  const { mutateAsync, isPending } = useMutation({
    mutationFn: act,
    onMutate: () => void (outcome.get()?.failed && outcome.set(undefined)),
    onSuccess: (done) => tell(done, false),
    onError: ({ message }) => tell(message, true),
    onSettled: () => queries.invalidateQueries(),
  });
  /** True if it succeeded. */
  async function run(input: Input): Promise<boolean> {
    if (underWay.current || justPressed.get()) return false;
    underWay.current = true;
    if (byPointer.get()) {
      justPressed.set(true);
      setTimeout(() => justPressed.set(false), DOUBLE_CLICK_MS);
    }
    try {
      await mutateAsync(input);
      return true;
    } catch {
      return false;
    } finally {
      underWay.current = false;
    }
  }
  return { run, isPending, busy: justPressed.useValue() || isPending };
}

/** A double click is one click on anything that acts, leads somewhere or toggles. It still selects a word of text. */
export function ignoreSecondClicks(): void {
  const first = { capture: true };
  addEventListener('pointerdown', () => byPointer.set(true), first);
  addEventListener('keydown', () => byPointer.set(false), first);
  const ignore = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target instanceof Element)) return;
    if (!event.target.closest('a, button, summary, label, [type=checkbox], [type=radio]')) return;
    event.preventDefault();
    event.stopPropagation();
  };
  // Its press would take the focus back from wherever the first click has put it.
  addEventListener('mousedown', ignore, first);
  addEventListener('click', ignore, first);
}
