// Preloaded into a command of a test. It is killed right after its CRASH_AT_STEP-th change under CRASH_IN.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

let stepsLeft = Number(process.env.CRASH_AT_STEP);
const { existsSync } = fs;

for (const name of ['openSync', 'mkdirSync', 'renameSync', 'linkSync', 'rmSync', 'rmdirSync']) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    if (!String(path).startsWith(process.env.CRASH_IN)) return original(path, ...rest);
    const existed = existsSync(path);
    const result = original(path, ...rest);
    const changed = name === 'linkSync' || existsSync(path) !== existed;
    if (changed && --stepsLeft === 0) process.kill(process.pid, 'SIGKILL');
    return result;
  };
}
syncBuiltinESMExports();
