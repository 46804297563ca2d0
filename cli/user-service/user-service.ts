import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { precondition } from '#domain/errors';
import { defineService, SERVICE_MARK, type ServiceDefinition } from '#domain/user-service/definition';
import { launchdService } from '#domain/user-service/launchd';
import type { ManagedService, ManagerName } from '#domain/user-service/manager';
import { systemdService } from '#domain/user-service/systemd';
import { findProcess } from '#host/processes/process-table';
import { builtFile } from '#host/programs';
import {
  commandLine,
  type Installation,
  installedText,
  installService,
  removeService,
} from '#host/user-service/installation';
import { openLocalContext } from '#operations/context';
import { awakeLimit } from '#stores/awake-clock';
import { makeFolder } from '#stores/files/atomic';
import { lockHolder } from '#stores/files/lock';
import { type Home, resolveHome } from '#stores/home';
import { type GlobalOptions, UsageError } from '../command';
import { daemonEnvironment } from '../daemon/environment';
import { checkCanStart } from '../daemon/supervisor';
import { plainLine, print, printJson } from '../output/terminal';

const START_WAIT_MS = 30_000;

type Options = GlobalOptions & { dryRun: boolean | undefined; manager: ManagerName | undefined };

function serviceOfHome({ manager = process.platform === 'darwin' ? 'launchd' : 'systemd' }: Options) {
  if (Array.isArray(manager)) throw new UsageError('--manager was given twice');
  const env = daemonEnvironment(process.env);
  const home = resolveHome(env);
  const program = [process.execPath, builtFile('cli.js')];
  const definition = defineService({
    home: home.root,
    log: home.daemonLog,
    userHome: homedir(),
    program,
    env,
  });
  const service =
    manager === 'launchd' ? launchdService(definition, process.getuid?.() ?? 0) : systemdService(definition);
  return { home, definition, service };
}

function daemonOf(home: Home): { pid: number; managed: boolean } | undefined {
  const pid = Number(lockHolder(home.instanceLock));
  return pid > 0 ? { pid, managed: findProcess(pid)?.carries(SERVICE_MARK) === true } : undefined;
}

/** A manager reports success as soon as it has started a process, whatever becomes of it. */
async function awaitDaemon(home: Home, service: ManagedService): Promise<void> {
  const { presence } = openLocalContext(process.env);
  const isUp = () => daemonOf(home) && presence.list().some((member) => member.service === 'api');
  for (const waitedEnough = awakeLimit(START_WAIT_MS); !isUp(); await sleep(50)) {
    if (waitedEnough())
      throw precondition(
        `${service.name} is installed, but Foundry has not started; \`${commandLine(service.readLog)}\` says why`,
      );
  }
}

const identityOf = ({ manager, name, path }: ManagedService) => ({ manager, name, path });

const outcomeOf = ({ file, unreachable, commands }: Installation) => ({
  file,
  unreachable,
  commands: commands.map(commandLine),
});

function printLeftToDo({ manager }: ManagedService, { unreachable, commands }: Installation): void {
  print(plainLine(`${manager} could not be reached (${unreachable}). In a login session, run:`));
  for (const command of commands) print(`  ${commandLine(command)}`);
}

function printSecretsAdvice({ environmentFile, withheld }: ServiceDefinition): void {
  if (withheld.length > 0) print(`Left out as secrets, so the service lacks them: ${withheld.join(', ')}.`);
  print(`Put API keys and other secrets in ${environmentFile} (mode 600), as NAME='value' lines.`);
}

export async function install(options: Options): Promise<void> {
  const { home, definition, service } = serviceOfHome(options);
  const report = {
    ...identityOf(service),
    environment_file: definition.environmentFile,
    withheld: definition.withheld,
  };
  if (options.dryRun)
    return options.json ? printJson({ ...report, text: service.text }) : print(service.text.trimEnd());

  // A service that is installed already may be between two starts, and hold its port.
  if (installedText(service) === undefined && !daemonOf(home)) await checkCanStart(home, process.env);
  // launchd opens the log before it starts anything.
  makeFolder(home.root);
  const installation = await installService(service);
  if (installation.unreachable === undefined) await awaitDaemon(home, service);
  const daemon = daemonOf(home);
  if (options.json) return printJson({ ...report, ...outcomeOf(installation), daemon });

  print(installation.file === 'unchanged' ? `${service.path} is up to date.` : `Wrote ${service.path}.`);
  if (installation.unreachable !== undefined) printLeftToDo(service, installation);
  else if (daemon?.managed) print(`Foundry is up as ${service.name} (pid ${daemon.pid}).`);
  if (daemon && !daemon.managed)
    print(
      `Foundry already runs from \`foundry up\` (pid ${daemon.pid}). To hand it to the service now: foundry down && ${commandLine(service.start)}`,
    );
  print(service.lifetime);
  printSecretsAdvice(definition);
}

export async function remove(options: Options): Promise<void> {
  const { home, service } = serviceOfHome(options);
  const absent = `No service is installed for ${home.root}.`;
  if (options.dryRun) {
    const text = installedText(service);
    if (options.json) return printJson({ ...identityOf(service), installed: text !== undefined, text });
    return print(text === undefined ? absent : `Would stop ${service.name} and remove ${service.path}.`);
  }
  const removal = await removeService(service);
  const daemon = daemonOf(home);
  if (options.json) return printJson({ ...identityOf(service), ...outcomeOf(removal), daemon });
  if (removal.file === 'absent') return print(absent);
  print(`Removed ${service.path}.`);
  if (removal.unreachable !== undefined) printLeftToDo(service, removal);
  print(
    daemon
      ? `Foundry still runs (pid ${daemon.pid}); \`foundry down\` stops it.`
      : 'Any running agents go on, for the next `foundry up` to pick up; `foundry down --now` stops them.',
  );
}
