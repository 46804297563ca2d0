import { readFileSync, writeFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { beforeAll, expect, test } from '@jest/globals';
import { Status } from 'nice-grpc';
import { FoundryExtensionsDefinition } from '#proto/extensions';
import { FoundryDefinition } from '#proto/foundry';
import { TestFoundry } from '#test/foundry';
import { inCheckout } from '#test/processes';

const MARK = '<!-- Generated from --help by `make docs`. -->\n';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

/** The help of a command and of all below it. */
async function helpPages(words: string[]): Promise<{ name: string; help: string; leaf: boolean }[]> {
  const name = ['foundry', ...words].join(' ');
  const { stdout } = await foundry.cli([...words, '--help']);
  const commands = /^Commands:\n([\s\S]*?)\n\n/m.exec(stdout)?.[1] ?? '';
  const below =
    words.length === 0
      ? [...stdout.matchAll(/^ {2}[A-Z].{17}(.*)$/gm)].flatMap(([, names = '']) => names.split('  '))
      : [...commands.matchAll(new RegExp(`^  ${name} ([a-z][a-z-]*)`, 'gm'))].map(([, word = '']) => word);
  const pages = [{ name, help: stdout.trimEnd(), leaf: below.length === 0 }];
  for (const word of below) pages.push(...(await helpPages([...words, word])));
  return pages;
}

test('docs/cli.md has the help of every command, and each has an example', async () => {
  const pages = await helpPages([]);
  expect(
    pages.filter(({ leaf, help }) => leaf && !help.includes('Examples:')).map(({ name }) => name),
  ).toEqual([]);

  const withoutGlobals = (help: string) =>
    help
      .replace(/^ +(-\w, )?--(addr|json|offline|version|help) .*\n?/gm, '')
      .replace(/^Options:\n(\n|$)/m, '');
  const reference = pages
    .map(
      ({ name, help }, index) =>
        `\n### ${name}\n\n\`\`\`\n${(index === 0 ? help : withoutGlobals(help)).replace(/ +$/gm, '').trimEnd()}\n\`\`\`\n`,
    )
    .join('');
  const path = inCheckout('docs/cli.md');
  const expected = readFileSync(path, 'utf8').split(MARK)[0] + MARK + reference;
  if (process.env.UPDATE_DOCS) writeFileSync(path, expected);
  expect(readFileSync(path, 'utf8')).toBe(expected);
});

test('docs/grpc.md has a row for exactly the calls that the API serves', async () => {
  const served: string[] = [];
  for (const [{ methods }, client] of [
    [FoundryDefinition, foundry.client],
    [FoundryExtensionsDefinition, foundry.extensions],
  ] as const) {
    for (const [key, { name, requestStream, responseStream }] of Object.entries(methods)) {
      const answer = Reflect.get(
        client,
        key,
      )(requestStream ? Readable.from([]) : { cursor: 'refused at once' });
      const code = await (responseStream ? answer[Symbol.asyncIterator]().next() : answer).then(
        () => Status.OK,
        (error: { code: number }) => error.code,
      );
      if (code !== Status.UNIMPLEMENTED) served.push(name);
    }
  }
  const documented = [
    ...readFileSync(inCheckout('docs/grpc.md'), 'utf8').matchAll(/^\| `([A-Z][a-z]\w+)` \|/gm),
  ].map(([, name]) => name);
  expect(documented.sort()).toEqual(served.sort());
});

test('the help fits one screen, and is what foundry alone prints off a terminal', async () => {
  const { stdout } = await foundry.cli(['--help']);
  const lines = stdout.split('\n');
  expect(lines.length).toBeLessThanOrEqual(24);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect((await foundry.cli([])).stdout).toBe(stdout);
  expect(await foundry.cli(['--version', 'extra'])).toMatchObject({ code: 2, stdout: '' });
  expect(await foundry.cli(['-v', '--json'])).toMatchObject({ code: 2, stdout: '' });
});

test('completion offers commands and their flags', async () => {
  expect((await foundry.cli(['completion'])).stdout).toContain('--get-yargs-completions');
  const offers = async (...words: string[]) =>
    (await foundry.cli(['--get-yargs-completions', 'foundry', ...words])).stdout.split('\n');
  expect(await offers('')).toContain('pacing');
  expect(await offers('queue', '')).toContain('resume');
  expect(await offers('queue', 'resume', 'abcd', '--')).toContain('--note');
});
