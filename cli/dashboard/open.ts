import { spawn } from 'node:child_process';
import { findOnPath } from '#host/programs';
import { withDaemon } from '../client/connect';
import { defineCommand } from '../command';
import { onTerminal, plainLine, print, printJson } from '../output/terminal';

function openInBrowser(url: string): boolean {
  const { PATH, DISPLAY, WAYLAND_DISPLAY } = process.env;
  const onMac = process.platform === 'darwin';
  const opener =
    onMac || DISPLAY || WAYLAND_DISPLAY ? findOnPath(onMac ? 'open' : 'xdg-open', PATH) : undefined;
  if (opener)
    spawn(opener, [url], { detached: true, stdio: 'ignore' })
      .on('error', () => {})
      .unref();
  return opener !== undefined;
}

export const openCommand = defineCommand({
  command: 'open',
  describe: 'Open the dashboard, signed in by a one-time link',
  builder: (yargs) =>
    yargs.option('print', { type: 'boolean', describe: 'Only print the link' }).example('foundry open', ''),
  handler: (args) =>
    withDaemon(args, async ({ extensions }) => {
      const link = await extensions.createSignIn({});
      if (args.json) return printJson(link);
      const opened = onTerminal && !args.print && /^https?:\/\//.test(link.url) && openInBrowser(link.url);
      if (onTerminal)
        print(`${opened ? 'Opening your browser. ' : ''}This link signs in once, within 10 minutes:`);
      print(plainLine(link.url));
    }),
});
