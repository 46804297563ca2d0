import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { atEnd } from './scratch';

const LEAKY = { name: 'leaky', version: '1.0.0' };
const ADVISORY = {
  id: 1,
  url: 'https://advisories.test/GHSA-test',
  title: 'Bad',
  severity: 'high',
  vulnerable_versions: '<2.0.0',
};

/** The files of a package in which the real `npm audit` finds one advisory, from a registry on loopback. */
export async function vulnerablePackage(): Promise<Record<string, string>> {
  const server = createServer(({ method }, response) => {
    const answer =
      method === 'POST' ? { leaky: [ADVISORY] } : { name: 'leaky', versions: { '1.0.0': LEAKY } };
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  atEnd(() => server.close().closeAllConnections());
  const root = { name: 'app', version: '1.0.0', dependencies: { leaky: '1.0.0' } };
  const packages = { '': root, 'node_modules/leaky': { version: '1.0.0' } };
  return {
    '.npmrc': `registry=http://127.0.0.1:${(server.address() as AddressInfo).port}/\nupdate-notifier=false\n`,
    'package.json': JSON.stringify(root),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
  };
}
