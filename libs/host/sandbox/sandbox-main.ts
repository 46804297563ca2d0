// With the path of a plan, it runs that plan's process. Without, it prints a command line for the plan on its input.
import { readFileSync } from 'node:fs';
import { runArguments } from '#domain/sandbox/scripts';
import { runSandboxed } from './run-sandboxed';
import { offlineCommand } from './runtime';

const planFile = process.argv[2];
const plan = JSON.parse(readFileSync(planFile ?? 0, 'utf8'));

if (planFile === undefined)
  void offlineCommand(plan, runArguments(plan.mounts.links)).then((line) => console.log(line));
else {
  // The process inside is signalled too, and the proxy and the report must last as long as it does.
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
  void runSandboxed(plan).then((code) => process.exit(code));
}
