import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { shortCommit } from '#domain/text';
import { withDaemon } from '../client/connect';
import { defineCommand, type Invocation, textOption } from '../command';
import { mark, plainLine, print, printJson } from '../output/terminal';

const verifyCommand = defineCommand({
  command: 'verify [commit]',
  describe: "Check a landed commit's attestation against its repository",
  builder: (yargs) =>
    yargs
      .positional('commit', { type: 'string', default: 'HEAD' })
      .option('project', textOption('A path, or a registered name (default: the current folder)'))
      .example('foundry attest verify main', ''),
  async handler(args) {
    const { verifyCommit } = await import('#host/receipts/verify-commit');
    const verification = await verifyCommit(await pathOf(args, args.project ?? '.'), args.commit);
    const { commit, verified, findings } = verification;
    if (!verified) process.exitCode = 1;
    if (args.json) return printJson(verification);
    for (const { claim, status, detail } of findings) {
      print(
        `${status === 'unchecked' ? '-' : mark(status === 'ok')} ${claim.padEnd(12)}${plainLine(detail)}`,
      );
    }
    print(
      verified
        ? `Verified ${shortCommit(commit)}.`
        : `${shortCommit(commit)} does not verify; it is not the commit that Foundry checked.`,
    );
  },
});

export const attestCommand = defineCommand({
  command: 'attest',
  describe: "Verify a landed commit's evidence",
  builder: (yargs) => yargs.command(verifyCommand).demandCommand(1, 'say verify'),
  handler: () => {},
});

/** A bare word is a registered name, unless it is also a repository here. Only a name needs the daemon. */
async function pathOf(options: Invocation, project: string): Promise<string> {
  if (/^\.{1,2}$|\//.test(project) || statSync(`${project}/.git`, { throwIfNoEntry: false }))
    return resolve(project);
  return withDaemon(
    options,
    async ({ foundry }) => (await foundry.registryShow({ name: project })).project?.path ?? project,
  );
}
