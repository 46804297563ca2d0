// Preloaded into the services of a test. A worker that has just saved something durably kills every service,
// itself last, so each gap between two steps of a run is met by a crash. So does a scheduler that has moved a plan on.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const isWorker = process.argv.includes('worker');
if (isWorker || process.argv.includes('scheduler')) {
  const stores = isWorker ? /(campaigns|work-items)\.json$/ : /campaigns\.json$/;
  const home = process.env.FOUNDRY_HOME;
  const progress = new RegExp(process.env.CRASH_AFTER);
  const crash = () => {
    fs.appendFileSync(`${home}/crashes`, '.');
    const started = fs.readFileSync(`${home}/foundryd.log`, 'utf8').split('\n');
    for (const service of ['api', 'scheduler']) {
      const line = started.findLast((each) => each.includes(`"child":"${service}","child_pid"`));
      try {
        process.kill(JSON.parse(line).child_pid, 'SIGKILL');
      } catch {
        // It has not been replaced since the last crash.
      }
    }
    process.kill(process.pid, 'SIGKILL');
  };
  const { writeFileSync, renameSync } = fs;
  fs.writeFileSync = (file, text, ...rest) => {
    writeFileSync(file, text, ...rest);
    if (typeof text === 'string' && text.startsWith('{"type":') && progress.test(text.slice(0, 200))) crash();
  };
  fs.renameSync = (from, to) => {
    const changed = stores.test(to) && essence(from) !== essence(to);
    renameSync(from, to);
    if (changed) crash();
  };
  syncBuiltinESMExports();
}

/** A store's content, apart from what a repeated step would write again. */
function essence(path) {
  const { campaigns, items } = JSON.parse(fs.readFileSync(path, 'utf8'));
  return JSON.stringify(campaigns ?? items.map(({ state }) => state));
}
