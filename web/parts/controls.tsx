import type { FormEvent, ReactNode } from 'react';
import { useAction } from '../api/actions';

interface ActionProps {
  /** Gives the sentence that says what it did. */
  act: () => Promise<string>;
  /** For a button among many that read alike. */
  label?: string;
  children: ReactNode;
}

export function ActionButton({ act, label, children }: ActionProps) {
  const { mutate, isPending } = useAction(act);
  return (
    <button type="button" aria-label={label} aria-disabled={isPending} onClick={() => isPending || mutate()}>
      {children}
    </button>
  );
}

/** The form's fields, with the name and value of the button that sent it. */
export type Fields = (name: string) => string;

interface FormProps {
  id?: string;
  act: (field: Fields) => Promise<string>;
  children: ReactNode;
}

/** What was typed stays until the action has succeeded. */
export function ActionForm({ id, act, children }: FormProps) {
  const { mutate, isPending } = useAction(act);
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = event.currentTarget;
    const data = new FormData(form, (event.nativeEvent as SubmitEvent).submitter);
    const clear = () => {
      for (const text of form.querySelectorAll('textarea')) text.value = '';
    };
    if (!isPending) mutate((name) => String(data.get(name) ?? '').trim(), { onSuccess: clear });
  }
  return (
    <form id={id} className="form" aria-busy={isPending} onSubmit={submit}>
      {children}
    </form>
  );
}

/** An answer: one of the offered choices, words of one's own, or both. */
export function AnswerFields({ choices, label }: { choices: readonly string[]; label: string }) {
  return (
    <>
      {choices.length > 0 && (
        <fieldset className="choices">
          <legend className="hidden">Choices</legend>
          {[...new Set(choices)].map((choice) => (
            <label key={choice}>
              <input type="radio" name="choice" value={choice} />
              {choice}
            </label>
          ))}
        </fieldset>
      )}
      <textarea name="words" rows={1} aria-label={label} placeholder={label} />
    </>
  );
}

export const answerIn = (field: Fields) => [field('choice'), field('words')].filter(Boolean).join('\n\n');
