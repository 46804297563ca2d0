import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { TestFoundry } from './foundry';
import { inCheckout, linkTools } from './processes';

/** A Python that has pytest. A version manager's shim would need the real HOME. */
function findPython(): string {
  const installed = inCheckout('.tools/pytest/bin/python3');
  const args = ['-c', 'import sys; print(sys.executable)'];
  return existsSync(installed) ? installed : execFileSync('python3', args, { encoding: 'utf8' }).trim();
}

/** A Foundry whose PATH also has the real Jest, pytest, pnpm, Go and Cargo. */
export async function foundryWithToolchains(): Promise<TestFoundry> {
  const foundry = await TestFoundry.prepare({
    env: { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') },
  });
  const bin = join(foundry.folder, 'bin');
  linkTools(bin, ['pnpm', 'go', 'cargo', 'rustc', 'rustdoc', 'cc', 'as', 'ld', 'diff', 'sort']);
  symlinkSync(findPython(), join(bin, 'python3'));
  symlinkSync(inCheckout('node_modules/jest/bin/jest.js'), join(bin, 'jest'));
  foundry.write('pacing.json', { max_running: 2 });
  await foundry.up();
  return foundry;
}
