// Generates the gRPC stubs and bundles every program into dist/.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const buf = (...args) => execFileSync('node_modules/.bin/buf', args, { stdio: 'inherit' });

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
buf('generate');
buf('build', '--as-file-descriptor-set', '--output', 'dist/foundry.binpb');

await build({
  entryPoints: {
    cli: 'cli/main.ts',
    keeper: 'libs/host/processes/keeper-main.ts',
    lander: 'libs/host/landing/lander-main.ts',
  },
  outdir: 'dist',
  bundle: true,
  // A command loads only the chunks that it imports, which keeps the CLI quick to start.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: ['fs-native-extensions'],
  // Its main file is UMD, whose require() calls a bundler cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
