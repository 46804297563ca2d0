import { findOnPath } from '#host/programs';
import { inCheckout, launch, type RunOptions } from '#test/processes';

export interface ComposeService {
  command: string[];
  user: string;
  build?: { target: string; args: Record<string, string> };
  environment?: Record<string, string | null>;
  healthcheck: { test: string[] };
  depends_on?: Record<string, { condition: string }>;
  ports?: { host_ip: string; published: string; target: number }[];
  volumes: { type: string; source: string; target: string; read_only?: boolean }[];
}

export type ComposeServices = Record<'redis' | 'api' | 'scheduler' | 'worker', ComposeService>;

/** The checkout's own .env and override file hold their owner's settings, so neither is read. */
export const COMPOSE_FILE_ARGS = ['--file', inCheckout('docker-compose.yml'), '--env-file', '/dev/null'];

export async function succeed(program: string, args: string[], options: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await launch(program, args, options).finished;
  if (code !== 0) throw new Error(`${[program, ...args].join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Runs `docker-compose config`, which needs no engine, with no variables but these. */
export function composeConfig(args: string[], env: Record<string, string>): Promise<string> {
  const program = findOnPath(
    'docker-compose',
    `${inCheckout('.tools/docker-compose/bin')}:${process.env.PATH}`,
  );
  return succeed(program ?? 'docker-compose', [...COMPOSE_FILE_ARGS, 'config', ...args], { env });
}

export async function composeServices(env: Record<string, string>): Promise<ComposeServices> {
  // The output is itself a compose file, in which a dollar sign is still doubled.
  return JSON.parse((await composeConfig(['--format', 'json'], env)).replaceAll('$$', () => '$')).services;
}
