import type { Command } from './gate';
import { simpleCommands } from './shell';

/** The programs that a command starts by name, as far as reading it can tell. */
export const programsOf = (command: Command): string[] =>
  (typeof command === 'string' ? simpleCommands(command) : [command]).flatMap(([program]) => program ?? []);
