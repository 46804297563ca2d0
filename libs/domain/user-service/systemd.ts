import { join } from 'node:path';
import { type ServiceDefinition, SIGNATURE } from './definition';
import type { ManagedService } from './manager';

const withoutSpecifiers = (text: string) => text.replaceAll('%', '%%');
const quoted = (text: string) => `"${withoutSpecifiers(text).replace(/["\\]/g, '\\$&')}"`;
/** Variables are expanded in a command line, and not in Environment=. */
const commandWord = (word: string) => quoted(word).replace(/\$/g, '$$$$');

function unitText({ home, argv, environment }: ServiceDefinition): string {
  return `# ${SIGNATURE}
[Unit]
Description=Foundry (${withoutSpecifiers(home)})
StartLimitIntervalSec=0

[Service]
ExecStart=${argv.map(commandWord).join(' ')}
${environment.map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`).join('\n')}
SyslogIdentifier=foundry
# Agents outlive a restart, and one that runs out of memory does not take Foundry with it.
KillMode=process
OOMPolicy=continue
# \`foundry down\` ends it with status 0, and it then stays down.
Restart=on-failure
RestartSec=5
TimeoutStopSec=60

[Install]
WantedBy=default.target
`;
}

export function systemdService(definition: ServiceDefinition): ManagedService {
  const name = `${definition.name}.service`;
  const systemctl = (...args: string[]) => ['systemctl', '--user', ...args];
  return {
    manager: 'systemd',
    name,
    path: join(definition.configFolder, 'systemd', 'user', name),
    text: unitText(definition),
    probe: systemctl('show', '--property=Version'),
    isLoaded: systemctl('is-active', '--quiet', name),
    stop: systemctl('stop', name),
    activate: () => [systemctl('daemon-reload'), systemctl('enable', '--now', name)],
    start: systemctl('start', name),
    // One that waits to be restarted is not active, and must be stopped all the same.
    beforeRemoval: [systemctl('disable', '--now', name)],
    afterRemoval: [systemctl('daemon-reload')],
    readLog: ['journalctl', '--user', '--unit', name],
    lifetime:
      'It runs while you are logged in; `loginctl enable-linger` starts it at boot and keeps it after you log out.',
  };
}
