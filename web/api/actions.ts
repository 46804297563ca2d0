import { useMutation } from '@tanstack/react-query';
import { queries } from './calls';
import { signal } from './signal';

const GOOD_NEWS_MS = 6000;

/** The outcome of the last action. It is shown apart, since the card that it was made on has often gone by then. */
export const outcome = signal<{ text: string; failed: boolean } | undefined>(undefined);

/** `act` gives the sentence that says what it did. */
export function useAction<Input = void>(act: (input: Input) => Promise<string>) {
  return useMutation({
    mutationFn: act,
    onSuccess(text) {
      const news = { text, failed: false };
      outcome.set(news);
      setTimeout(() => outcome.get() === news && outcome.set(undefined), GOOD_NEWS_MS);
    },
    onError: ({ message }) => outcome.set({ text: message, failed: true }),
    onSettled: () => queries.invalidateQueries(),
  });
}
