import { destination, pino } from 'pino';
import { redactor } from '#domain/secrets';
import { secretFiles } from '#stores/secret-files';

export function createLogger(service: string) {
  // Synchronous, so that the last line before a crash is not lost. A log that cannot be written stops nothing.
  const stdout = destination({ fd: 1, sync: true, maxLength: 1024 * 1024 }).on('error', () => {});
  return pino(
    {
      base: { service, pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      hooks: { streamWrite: redactor(process.env, secretFiles(process.env)) },
    },
    stdout,
  );
}
