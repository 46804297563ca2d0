import { join } from 'node:path';
import { type ServiceDefinition, SIGNATURE } from './definition';
import type { ManagedService } from './manager';

const escaped = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
const stringOf = (text: string) => `<string>${escaped(text)}</string>`;

function plistText(label: string, { argv, environment, log }: ServiceDefinition): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!-- ${SIGNATURE} -->
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${stringOf(label)}
  <key>ProgramArguments</key>
  <array>
${argv.map((word) => `    ${stringOf(word)}`).join('\n')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${environment.map(([name, value]) => `    <key>${name}</key>${stringOf(value)}`).join('\n')}
  </dict>
  <key>StandardOutPath</key>${stringOf(log)}
  <key>StandardErrorPath</key>${stringOf(log)}
  <key>RunAtLoad</key><true/>
  <!-- Agents outlive a restart. -->
  <key>AbandonProcessGroup</key><true/>
  <!-- \`foundry down\` ends it with status 0, and it then stays down. -->
  <key>KeepAlive</key>
  <dict>
    <key>SuccessfulExit</key><false/>
  </dict>
  <key>ExitTimeOut</key><integer>60</integer>
</dict>
</plist>
`;
}

export function launchdService(definition: ServiceDefinition, uid: number): ManagedService {
  const name = `local.${definition.name}`;
  const path = join(definition.userHome, 'Library', 'LaunchAgents', `${name}.plist`);
  const domain = `gui/${uid}`;
  const target = `${domain}/${name}`;
  const start = ['launchctl', 'kickstart', target];
  return {
    manager: 'launchd',
    name,
    path,
    text: plistText(name, definition),
    probe: ['launchctl', 'print', domain],
    isLoaded: ['launchctl', 'print', target],
    stop: ['launchctl', 'bootout', target],
    activate: ({ loaded }) => [
      ['launchctl', 'enable', target],
      loaded ? start : ['launchctl', 'bootstrap', domain, path],
    ],
    start,
    beforeRemoval: [],
    afterRemoval: [],
    readLog: ['tail', definition.log],
    lifetime: 'It runs while you are logged in to the desktop.',
  };
}
