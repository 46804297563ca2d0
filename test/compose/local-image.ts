import { cpSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { inCheckout } from '#test/processes';
import { scratchFolder } from '#test/scratch';
import { succeed } from './compose-file';

type Instruction = [keyword: string, rest: string];

/** The Dockerfile's instructions, by stage. */
export function dockerfileStages(): Map<string, Instruction[]> {
  const text = readFileSync(inCheckout('Dockerfile'), 'utf8').replace(/\\\n/g, '');
  const instructions = (stage: string) =>
    [...stage.matchAll(/^([A-Z]+) (.*)$/gm)].map(
      ([, keyword = '', rest = '']): Instruction => [keyword, rest],
    );
  const stages = text.split(/^FROM \S+ AS /m).slice(1);
  return new Map(stages.map((stage) => [stage.slice(0, stage.indexOf('\n')), instructions(stage)]));
}

function buildContext(): string {
  const context = scratchFolder();
  for (const [, path = ''] of readFileSync(inCheckout('.dockerignore'), 'utf8').matchAll(/^!(.+)$/gm))
    cpSync(inCheckout(path), join(context, path), { recursive: true });
  return context;
}

/**
 * Follows the Dockerfile as far as that is safe without an engine, with a folder as each stage's root.
 * The build stages run whole. Of the final stages only COPY and PATH apply, since their RUN lines change
 * the system's packages and users.
 */
export async function buildLocalImage(args: Record<string, string>): Promise<{ root: string; path: string }> {
  const context = buildContext();
  const image = scratchFolder();
  const roots: Record<string, string> = { build: scratchFolder(), agents: scratchFolder() };
  let path = '';
  for (const [stage, instructions] of dockerfileStages()) {
    const root = roots[stage] ?? image;
    const inRoot = (text: string) => text.replaceAll('/opt/', `${root}/opt/`);
    let cwd = root;
    for (const [keyword, rest] of instructions) {
      if (keyword === 'WORKDIR') {
        cwd = join(root, rest);
        mkdirSync(cwd, { recursive: true });
      } else if (keyword === 'COPY') {
        const from = /^--from=(\w+)/.exec(rest)?.[1];
        const sources = rest.split(' ').slice(from ? 1 : 0);
        const target = sources.pop() ?? '';
        for (const source of sources)
          copy(
            join(from ? `${roots[from]}` : context, source),
            join(target.startsWith('/') ? root : cwd, target),
          );
      } else if (keyword === 'RUN' && root !== image) {
        await succeed('sh', ['-c', inRoot(rest)], { cwd, env: { ...process.env, ...args } });
      } else if (keyword === 'ENV' && rest.startsWith('PATH=')) {
        path = inRoot(rest).replace(/^PATH=|:\$PATH$/g, '');
      }
    }
  }
  return { root: image, path };
}

function copy(source: string, target: string): void {
  const intoFolder = target.endsWith('/') && statSync(source).isFile();
  cpSync(source, intoFolder ? join(target, basename(source)) : target, {
    recursive: true,
    verbatimSymlinks: true,
  });
}
