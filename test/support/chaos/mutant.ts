import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inCheckout } from '../processes';
import { scratchFolder } from '../scratch';

/** A copy of the build with these texts replaced. Returns its `foundry`. */
export function mutantBuild(edits: Record<string, string>): string {
  const folder = scratchFolder();
  for (const name of ['bin', 'dist', 'package.json'])
    cpSync(inCheckout(name), join(folder, name), { recursive: true });
  symlinkSync(inCheckout('node_modules'), join(folder, 'node_modules'));
  const chunks = readdirSync(join(folder, 'dist'))
    .filter((name) => name.endsWith('.js'))
    .map((name) => join(folder, 'dist', name));
  for (const [from, to] of Object.entries(edits)) {
    const holders = chunks.filter((path) => readFileSync(path, 'utf8').includes(from));
    if (holders.length === 0) throw new Error(`the build no longer holds \`${from}\`; update the mutant`);
    for (const path of holders) writeFileSync(path, readFileSync(path, 'utf8').replaceAll(from, to));
  }
  return join(folder, 'bin/foundry');
}
