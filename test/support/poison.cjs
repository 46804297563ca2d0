// Preloaded into a worker, which then dies whenever it is about to journal a line that matches POISON.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const poison = new RegExp(process.env.POISON);
const { writeFileSync } = fs;
fs.writeFileSync = (file, text, ...rest) => {
  if (typeof text === 'string' && text.startsWith('{"type":') && poison.test(text))
    process.kill(process.pid, 'SIGKILL');
  writeFileSync(file, text, ...rest);
};
syncBuiltinESMExports();
