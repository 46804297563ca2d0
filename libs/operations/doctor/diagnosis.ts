import { messageOf } from '#domain/errors';

export interface Diagnosis {
  subject: string;
  /** A `problem` keeps tasks from running; a `warning` concerns something that is not in use. */
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  fix?: string;
}

/** Foundry's errors read "cause; fix", and are split there. */
export async function examine(subject: string, describe: () => string | Promise<string>): Promise<Diagnosis> {
  try {
    return { subject, status: 'ok', detail: await describe() };
  } catch (error) {
    const [detail = '', ...fix] = messageOf(error).split('; ');
    return { subject, status: 'problem', detail, fix: fix.join('; ') || undefined };
  }
}
