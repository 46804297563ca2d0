import { clearScreenDown, createInterface, cursorTo, moveCursor } from 'node:readline';
import { messageOf } from '#domain/errors';
import { didYouMean } from '#domain/text';
import { foundryVersion } from '#host/programs';
import { openLocalContext } from '#operations/context';
import { shelfOf } from '#operations/products/catalog';
import { UsageError } from '../command';
import { outliveTheTerminal, plainLine, print } from '../output/terminal';
import { Desk } from './desk';
import { History } from './history';
import { completions, SLASH_COMMANDS } from './slash-commands';
import { wordsOf } from './words';

async function obey(desk: Desk, line: string): Promise<void> {
  if (!line.startsWith('/'))
    return desk.say(
      'Only slash commands work here: text is never run or sent to a model. /help lists them, and /exit leaves.',
    );
  const [name = '', ...words] = wordsOf(line);
  const command = Object.hasOwn(SLASH_COMMANDS, name) ? SLASH_COMMANDS[name] : undefined;
  if (!command)
    throw new UsageError(
      `${name} is no command${didYouMean(name, Object.keys(SLASH_COMMANDS))}; /help lists them`,
    );
  if (!command.usage && words.length > 0) throw new UsageError(`${name} takes nothing after it`);
  await command.act(desk, words);
}

/** The interactive terminal. It returns when the user has left and no process of its run is left. */
export async function openTerminal(addr: string | undefined): Promise<void> {
  const { stdin, stdout } = process;
  const context = openLocalContext(process.env);
  const history = new History(context.home.terminalHistory);
  let open = true;

  const prompt = () => {
    const { selected, runningSlug } = desk;
    const running = runningSlug && (runningSlug === selected?.slug ? 'running' : `${runningSlug} is running`);
    const state = [selected?.slug, running].filter(Boolean).join(', ');
    input.setPrompt(state ? `foundry (${state})> ` : 'foundry> ');
    if (open) input.prompt(true);
  };
  /** Prints above the line that is being typed. */
  const say = (text: string) => {
    if (!open) return print(text);
    const { rows } = input.getCursorPos();
    moveCursor(stdout, 0, -rows);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
    // Readline goes up by as many rows before it draws the line again.
    print(text + '\n'.repeat(rows));
    prompt();
  };
  const desk = new Desk(shelfOf(context), say, addr ? ['--addr', addr] : []);
  const input = createInterface({
    input: stdin,
    output: stdout,
    history: history.lines,
    historySize: 500,
    completer: (line: string) => completions(desk, line),
  });

  // Commands take turns, so that pasted lines act in order. A run is not waited for.
  let commands = Promise.resolve();
  input.on('history', (lines) => history.save(lines));
  input.on('line', (typed) => {
    const line = typed.trim();
    if (line === '/exit') return input.close();
    commands = commands
      .then(() => (line === '' ? undefined : obey(desk, line)))
      .catch((error: unknown) => say(plainLine(context.redact(messageOf(error)))))
      .then(prompt);
  });
  input.on('SIGINT', () => {
    if (desk.runningSlug) return void desk.stopOwnRun();
    if (input.line === '') return say('/exit or Ctrl+D leaves.');
    input.write(null, { ctrl: true, name: 'e' });
    input.write(null, { ctrl: true, name: 'u' });
  });
  outliveTheTerminal();
  stdin.on('error', () => {});

  say(`Foundry ${foundryVersion()}. /help lists the commands.`);
  await new Promise((resolve) => {
    input.on('close', resolve).on('error', resolve);
    for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  open = false;
  input.close();
  await commands;
  await desk.stopOwnRun();
}
