import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { randomHex } from '#domain/ids';
import { canonicalJson, isObject, tryParseJson } from '#domain/json';
import { type CliFile, withRenewedTokens } from '#domain/sandbox/cli-files';
import { readIfPresent, replaceFile } from '#stores/files/atomic';
import { readPlainFile } from '#stores/scoped/plain-files';
import type { ProcessPlan } from './plan';

function textOf({ from, keys }: CliFile): string | undefined {
  const text = readIfPresent(from)?.toString();
  if (!keys || text === undefined) return text;
  const whole = tryParseJson(text);
  return JSON.stringify(
    Object.fromEntries(keys.map((key) => [key, isObject(whole) ? whole[key] : undefined])),
  );
}

/** A CLI's own folders in a sandbox: copies of its owner's settings and login, which end with the process. */
export class CliCopies {
  /** The process may write in these. Each is mounted by itself, so that no link can take its place. */
  readonly folders: string[];
  private readonly login: string;
  /** The login as the owner's file and the copy last both had it. */
  private shared: string | undefined;

  constructor(private readonly cli: NonNullable<ProcessPlan['cli']>) {
    const { login, settings, conversations, folders } = cli;
    this.login = join(folders.copies, login.to);
    this.folders = [...new Set([login, ...settings].map(({ to }) => dirname(join(folders.copies, to))))];
    for (const folder of this.folders) mkdirSync(folder, { recursive: true });
    for (const file of settings) {
      const text = textOf(file);
      if (text !== undefined) writeFileSync(join(folders.copies, file.to), text);
    }
    if (conversations) symlinkSync(folders.conversations, join(dirname(this.login), conversations));
    this.syncLogin();
  }

  /** A refresh token works once, so whichever side has renewed it passes the new one to the other. */
  syncLogin(): void {
    const owners = textOf(this.cli.login);
    if (owners === undefined) return;
    if (owners !== this.shared) {
      const draft = `${this.login}.${randomHex(8)}`;
      writeFileSync(draft, owners, { flag: 'wx', mode: 0o600 });
      renameSync(draft, this.login);
      this.shared = owners;
      return;
    }
    const before = tryParseJson(owners);
    const copy = tryParseJson(readPlainFile(dirname(this.login), basename(this.login)).toString());
    const renewed = withRenewedTokens(before, copy);
    if (canonicalJson(renewed) === canonicalJson(before)) return;
    const text = JSON.stringify(renewed, null, 2);
    replaceFile(this.cli.login.from, text);
    this.shared = text;
  }
}
