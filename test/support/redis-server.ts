import { findRedisServer } from '#lanes/private-redis';
import { freePort, inCheckout, launch } from './processes';
import { atEnd, scratchFolder } from './scratch';
import { until } from './wait';

/** A Redis on loopback that Foundry did not start. `settings` gives the lines of its configuration. */
export async function startRedisServer(settings: (port: number) => string[]) {
  const port = await freePort();
  const program = findRedisServer({ PATH: `${process.env.PATH}:${inCheckout('.tools/redis/bin')}` });
  const { child, output, finished } = launch(program ?? 'redis-server', ['-'], {
    cwd: scratchFolder(),
    input: ['bind 127.0.0.1', 'save ""', ...settings(port), ''].join('\n'),
  });
  const stop = async () => {
    child.kill();
    await finished;
  };
  atEnd(stop);
  await until('Redis is ready', () => {
    if (child.exitCode !== null) throw new Error(`Redis did not start: ${output.stdout}${output.stderr}`);
    return output.stdout.includes('Ready to accept connections');
  });
  return { port, stop };
}
