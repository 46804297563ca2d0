// Node 20 compiles an ES module afresh at every start, which took half of a command's time. So the build turns
// each chunk into a function, and stores V8's compiled code beside it. Another V8 ignores that code.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';

type Chunk = (module: { exports: unknown }, require: (name: string) => unknown, bundleUrl: string) => void;

export function chunkLoader(folder: string) {
  const url = pathToFileURL(`${folder}/cli.js`).href;
  const loadPackage = createRequire(url);
  const loaded = new Map<string, { exports: unknown; script: Script }>();
  const cacheOf = (name: string) => `${folder}/${name}.cache`;

  function load(name: string): unknown {
    if (!name.startsWith('./')) return loadPackage(name);
    let module = loaded.get(name);
    if (!module) {
      const filename = folder + name.slice(1);
      const cachedData = existsSync(cacheOf(name)) ? readFileSync(cacheOf(name)) : undefined;
      const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
      module = { exports: {}, script };
      loaded.set(name, module);
      (script.runInThisContext() as Chunk)(module, load, url);
    }
    return module.exports;
  }

  /** For the build: where each loaded chunk's code belongs, and all of it that has been compiled so far. */
  const caches = () =>
    [...loaded].map(([name, { script }]) => [cacheOf(name), script.createCachedData()] as const);
  return { load, caches };
}
