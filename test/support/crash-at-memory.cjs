// Preloaded into the processes of a test. The file `crash-at` in the home holds "before" or "after" and an action,
// and the first process to write that action to a memory's journal takes the file and kills itself there.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const order = `${process.env.FOUNDRY_HOME}/crash-at`;
const { writeFileSync } = fs;

function crashIfOrdered(moment, action) {
  if (!action || !fs.existsSync(order) || fs.readFileSync(order, 'utf8') !== `${moment} ${action}`) return;
  fs.rmSync(order);
  process.kill(process.pid, 'SIGKILL');
}

fs.writeFileSync = (file, text, ...rest) => {
  const action = typeof text === 'string' && /^\{"version":1,"seq":.*?"action":"(\w+)"/.exec(text)?.[1];
  crashIfOrdered('before', action);
  writeFileSync(file, text, ...rest);
  crashIfOrdered('after', action);
};
syncBuiltinESMExports();
