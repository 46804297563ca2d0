// Loads every chunk of the build but its entry, and stores the code that V8 compiled on the way.
import { readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';

const { chunkLoader } = createRequire(import.meta.url)('../dist/chunks.js');
const { load, caches } = chunkLoader(resolve('dist'));
const chunks = readdirSync('dist').filter((name) => /-\w{8}\.js$/.test(name));

// The parser and the gRPC client, which nearly every command runs, are compiled whole.
setFlagsFromString('--no-lazy');
for (const name of chunks) if (/^(dispatch|daemon)-/.test(name)) load(`./${name}`);
setFlagsFromString('--lazy');

for (const name of chunks) load(`./${name}`);
for (const [path, code] of caches()) writeFileSync(path, code);
