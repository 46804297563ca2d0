import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { atEnd } from './scratch';

/**
 * A registry on loopback for the real npm and pnpm, and the .npmrc that points at it. It has no tarballs, so it serves
 * for lockfiles only. `published` has each package's versions, oldest first, and may be changed later. `vulnerable` has
 * the range of each package's advisory, GHSA-test.
 */
export async function npmRegistry(
  published: Record<string, string[]>,
  vulnerable: Record<string, string> = {},
): Promise<string> {
  const advisory = { id: 1, url: 'https://advisories.test/GHSA-test', title: 'Bad', severity: 'high' };
  const advisories = Object.fromEntries(
    Object.entries(vulnerable).map(([name, range]) => [name, [{ ...advisory, vulnerable_versions: range }]]),
  );
  const server = createServer(({ method, url = '', headers }, response) => {
    const name = decodeURIComponent(url.slice(1));
    const versions = published[name];
    const manifestOf = (version: string) => ({
      name,
      version,
      dist: {
        tarball: `http://${headers.host}/${name}/-/${version}.tgz`,
        integrity: `sha512-${'A'.repeat(86)}==`,
      },
    });
    const packument = versions && {
      name,
      'dist-tags': { latest: versions.findLast((version) => !version.includes('-')) },
      versions: Object.fromEntries(versions.map((version) => [version, manifestOf(version)])),
    };
    const answer = method === 'POST' ? advisories : packument;
    response
      .writeHead(answer ? 200 : 404, { 'content-type': 'application/json' })
      .end(JSON.stringify(answer ?? {}));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  atEnd(() => server.close().closeAllConnections());
  return `registry=http://127.0.0.1:${(server.address() as AddressInfo).port}/\nupdate-notifier=false\n`;
}

/** The files of a package in which the real `npm audit` finds one advisory, with no fix. `newer` are in its range. */
export async function vulnerablePackage(...newer: string[]) {
  const root = { name: 'app', version: '1.0.0', dependencies: { leaky: '^1.0.0' } };
  const packages = { '': root, 'node_modules/leaky': { version: '1.0.0' } };
  return {
    '.npmrc': await npmRegistry({ leaky: ['1.0.0', ...newer] }, { leaky: '<2.0.0' }),
    'package.json': JSON.stringify(root),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
  };
}
