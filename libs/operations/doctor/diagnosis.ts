export interface Diagnosis {
  subject: string;
  /** A `problem` keeps tasks from running; a `warning` concerns something that is not in use. */
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  fix?: string;
}
