import { messageOf } from '#domain/errors';
import { causeAndFix } from '#domain/registry/cause-and-fix';

export interface Diagnosis {
  subject: string;
  /** A `problem` keeps tasks from running; a `warning` does not. */
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  fix?: string;
}

export function diagnosisOf(subject: string, status: Diagnosis['status'], message: string): Diagnosis {
  const [detail, fix] = causeAndFix(message);
  return { subject, status, detail, fix };
}

export async function examine(subject: string, describe: () => string | Promise<string>): Promise<Diagnosis> {
  try {
    return { subject, status: 'ok', detail: await describe() };
  } catch (error) {
    return diagnosisOf(subject, 'problem', messageOf(error));
  }
}
