import { failedRequired } from '../gates/gate';
import { sha256 } from '../ids';
import { canonicalJson } from '../json';

interface Attempt {
  exit_code: number;
  stdout_sha256: string;
  stderr_sha256: string;
}

export interface ReceiptCheck extends Attempt {
  name: string;
  command: string;
  required: boolean;
  passed: boolean;
  /** Its other attempts on the same tree, oldest first. */
  failed_attempts?: Attempt[];
}

/** The piece of scoped work that the checks were run for. */
export interface ReceiptScope {
  run: string;
  revision?: string;
}

export interface ReceiptSubject {
  project: string;
  tree: string;
  scope?: ReceiptScope;
}

interface ReceiptBody extends ReceiptSubject {
  version: 1;
  created_at: string;
  checks: ReceiptCheck[];
}

/** Foundry's record that it ran these checks on exactly this tree. */
export interface Receipt extends ReceiptBody {
  id: string;
}

/** The id is a hash of the content, so a receipt cannot be altered and keep its name. */
export function receiptIdOf(receipt: ReceiptBody): string {
  return `rcp_${sha256(canonicalJson({ ...receipt, id: undefined })).slice(0, 24)}`;
}

export function newReceipt(fields: Omit<ReceiptBody, 'version'>): Receipt {
  const body: ReceiptBody = { version: 1, ...fields };
  return { id: receiptIdOf(body), ...body };
}

export function receiptPassed({ checks }: Receipt): boolean {
  const honest = checks.every(({ passed, exit_code }) => !passed || exit_code === 0);
  return honest && checks.some(({ required }) => required) && failedRequired(checks).length === 0;
}
