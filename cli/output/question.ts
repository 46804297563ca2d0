import { createInterface } from 'node:readline';
import { colors, onTerminal, print } from './terminal';

export const canAsk = onTerminal && process.stdin.isTTY === true;

/** Asks for a yes. Anything else is a no, and so is the end of the input. */
export async function confirm(question: string): Promise<boolean> {
  process.stdout.write(`${colors.bold(question)} [y/N] `);
  // The terminal keeps its own editing, and Ctrl+C ends the command.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const { value: answer = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!process.stdin.isTTY) print();
  return /^y(es)?$/i.test(answer.trim());
}
