import {
  type ComponentProps,
  createContext,
  type FormEvent,
  type ReactNode,
  useContext,
  useId,
  useLayoutEffect,
  useRef,
} from 'react';
import { type Done, useAction } from '../api/actions';
import { useCall } from '../api/calls';
import { readDraft, writeDraft } from '../api/drafts';
import { HasLeft } from './steady-list';

/** A field's trimmed text, by its name. The button that sent the form is a field too. */
export type Fields = (name: string) => string;

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
type Draft = Record<string, string | boolean>;

const isBox = (control: EventTarget): control is HTMLInputElement =>
  control instanceof HTMLInputElement && control.type === 'checkbox';

function restore(form: HTMLFormElement, draft: Draft): void {
  for (const control of form.querySelectorAll<Control>('[name]:not(button, [type=file])')) {
    const value = draft[control.name];
    if (value === undefined) continue;
    if (isBox(control)) control.checked = value === true;
    else if (control instanceof HTMLInputElement && control.type === 'radio')
      control.checked = control.value === value;
    else if (control.value !== value) control.value = String(value);
  }
}

/** On a slow connection, the next words may be typed before the last have been answered. */
function typedSince(sent: FormData, form: HTMLFormElement | null, draft: Draft = {}): Draft | undefined {
  const later = Object.entries(draft).filter(
    ([name, text]) =>
      form?.elements.namedItem(name) instanceof HTMLTextAreaElement && text && text !== sent.get(name),
  );
  return later.length > 0 ? Object.fromEntries(later) : undefined;
}

const IsBusy = createContext(false);

interface FormProps {
  id?: string;
  /** Names the one question or thing that the form is about. What is typed is kept under it until it has been sent. */
  draft: string;
  act: (field: Fields, data: FormData) => Promise<Done>;
  children: ReactNode;
}

export const ActionForm = (props: FormProps) => <Form key={props.draft} {...props} />;

function Form({ id, draft, act, children }: FormProps) {
  const form = useRef<HTMLFormElement>(null);
  const { run, busy, isPending } = useAction(async (data: FormData) => {
    const done = await act((name) => String(data.get(name) ?? '').trim(), data);
    writeDraft(draft, typedSince(data, form.current, readDraft<Draft>(draft)));
    form.current?.reset();
    return done;
  });
  const hasLeft = useContext(HasLeft);
  // After every drawing, since a field or a list's options may have come only now.
  useLayoutEffect(() => {
    if (form.current) restore(form.current, readDraft<Draft>(draft) ?? {});
  });
  function keep({ target }: FormEvent) {
    const { name, type, value } = target as Control;
    if (name && type !== 'file')
      writeDraft(draft, { ...readDraft<Draft>(draft), [name]: isBox(target) ? target.checked : value });
  }
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    if (!hasLeft) void run(new FormData(event.currentTarget, (event.nativeEvent as SubmitEvent).submitter));
  }
  return (
    <form ref={form} id={id} className="form" aria-busy={isPending} onInput={keep} onSubmit={submit}>
      <IsBusy value={busy || hasLeft}>{children}</IsBusy>
    </form>
  );
}

/** `action` is what the form's `action` field then holds. */
export function Submit({
  action,
  shortcut,
  ...rest
}: { action?: string; shortcut?: string } & ComponentProps<'button'>) {
  return (
    <button
      type="submit"
      name="action"
      value={action}
      aria-keyshortcuts={shortcut}
      aria-disabled={useContext(IsBusy)}
      {...rest}
    />
  );
}

interface Labelled {
  label: string;
  hint?: ReactNode;
}

function Field({ label, hint, draw }: Labelled & { draw: (ids: object) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {draw({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && (
        <span id={`${id}-hint`} className="muted">
          {hint}
        </span>
      )}
    </div>
  );
}

export const TextField = ({ label, hint, ...rest }: Labelled & ComponentProps<'input'>) => (
  <Field label={label} hint={hint} draw={(ids) => <input {...ids} {...rest} />} />
);

export const LinesField = ({ label, hint, ...rest }: Labelled & ComponentProps<'textarea'>) => (
  <Field label={label} hint={hint} draw={(ids) => <textarea rows={2} {...ids} {...rest} />} />
);

export const SelectField = ({ label, hint, ...rest }: Labelled & ComponentProps<'select'>) => (
  <Field label={label} hint={hint} draw={(ids) => <select {...ids} {...rest} />} />
);

export const BoxField = ({ label, ...rest }: { label: string } & ComponentProps<'input'>) => (
  <label className="box">
    <input type="checkbox" {...rest} />
    {label}
  </label>
);

/** The providers are only suggested. The API refuses any other name, also one that was removed a moment ago. */
export function ProviderField(props: Labelled & ComponentProps<'input'>) {
  const list = useId();
  const names = useCall('listProviders', {}).data?.names;
  return (
    <>
      <TextField list={list} autoCapitalize="none" autoComplete="off" {...props} />
      <datalist id={list}>
        {names?.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

/** For a path, a name or a command, which a phone must not correct. */
export const VERBATIM = { autoCapitalize: 'none', autoCorrect: 'off', spellCheck: false };

/** Seldom needed fields. A browser cannot point at a wrong one that is out of sight, so that opens it. */
export const More = ({ title, children }: { title: string; children: ReactNode }) => (
  <details className="more" onInvalidCapture={({ currentTarget }) => currentTarget.setAttribute('open', '')}>
    <summary>{title}</summary>
    <div className="form">{children}</div>
  </details>
);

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
      <textarea name="words" rows={1} aria-label={label} placeholder={label} aria-keyshortcuts="r" />
    </>
  );
}

export const answerIn = (field: Fields) => [field('choice'), field('words')].filter(Boolean).join('\n\n');

/** The filled lines of a field that takes one thing a line. */
export const linesIn = (text: string) => text.split('\n').flatMap((line) => line.trim() || []);
