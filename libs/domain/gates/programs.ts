import { posix } from 'node:path';
import { argvOf, type Gate } from './gate';
import { simpleCommands } from './shell';

const SHELL = /(^|\/)(ba|da|z)?sh$/;

/** The programs that a check starts by name, and the folder that each starts in, as far as reading its command can tell. */
export function programsOf(gate: Pick<Gate, 'command' | 'cwd'>): { name: string; cwd: string }[] {
  const argv = argvOf(gate.command);
  const [program = '', option = '', script = ''] = argv;
  const scripted = SHELL.test(program) && /^-\w*c$/.test(option) ? simpleCommands(script) : [];
  let { cwd } = gate;
  return [argv, ...scripted].flatMap(([name = '', folder = '.']) => {
    if (name !== 'cd') return { name, cwd };
    cwd = posix.isAbsolute(folder) ? folder : posix.join(cwd, folder);
    return [];
  });
}
