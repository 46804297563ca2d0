// Preloaded into the last release's services. It stops each project's run for good at the journal line that
// `cuts/<project>` in the home names, so that one kill of the worker leaves many runs, each at a point of its own.
// It lists each line that a project's runs came to in `cuts/<project>.lines`.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

if (process.argv.includes('worker')) {
  const home = process.env.FOUNDRY_HOME;
  const { openSync, writeFileSync, fdatasync } = fs;
  const itemOfFd = new Map();
  const projectOfItem = new Map();
  const linesOfProject = new Map();
  const stuckFds = new Set();

  const projectOf = (id) => {
    if (!projectOfItem.has(id))
      for (const item of JSON.parse(fs.readFileSync(`${home}/work-items.json`, 'utf8')).items)
        projectOfItem.set(item.id, item.project);
    return projectOfItem.get(id);
  };

  fs.openSync = (path, flags, ...rest) => {
    const fd = openSync(path, flags, ...rest);
    itemOfFd.set(fd, flags === 'a+' && /\/runs\/(\w+)\/journal\.jsonl$/.exec(path)?.[1]);
    return fd;
  };

  fs.writeFileSync = (fd, text, ...rest) => {
    const item = itemOfFd.get(fd);
    // A `survived` line comes from a timer, so it has no fixed place among the others.
    if (!item || !/^\{"type":"(?!survived)/.test(text)) return writeFileSync(fd, text, ...rest);
    const project = projectOf(item);
    const line = (linesOfProject.get(project) ?? 0) + 1;
    linesOfProject.set(project, line);
    const plan = `${home}/cuts/${project}`;
    const cut = fs.existsSync(plan) ? fs.readFileSync(plan, 'utf8') : '';
    fs.appendFileSync(`${plan}.lines`, `${nameOf(JSON.parse(text))}\n`);
    if (cut !== `before ${line}`) writeFileSync(fd, text, ...rest);
    if (cut !== `before ${line}` && cut !== `after ${line}`) return;
    stuckFds.add(fd);
    writeFileSync(`${plan}.reached`, cut);
  };

  // The run waits for this sync with its journal's lock held, so nothing else writes to that journal either.
  fs.fdatasync = (fd, done) => (stuckFds.has(fd) ? undefined : fdatasync(fd, done));
  syncBuiltinESMExports();

  // A worker that stops in good order would add a line to each journal.
  process.on('SIGTERM', () => process.kill(process.pid, 'SIGKILL'));
}

/** As in `verify-gates/check-0`, without the block's position or the hash of a flow's stage. */
function nameOf({ type, key, start, execution }) {
  if (key) return key.replace(/^\d+-|-[0-9a-f]{12}/g, '');
  const block = (start ?? execution)?.block_name.toLowerCase().replaceAll(' ', '-');
  return block ? `${block}/${type}` : type;
}
