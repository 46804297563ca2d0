import { messageOf } from './errors';
import { answeredInTheClear, certificateFault } from './tls';

const PASSWORD_PLACES = 'FOUNDRY_REDIS_PASSWORD_FILE or FOUNDRY_REDIS_URL';

export const REDIS_SILENT =
  'nothing answers at FOUNDRY_REDIS_URL; start that Redis, or correct the address (rediss:// with TLS, redis:// without)';

/**
 * Words a failed connection that waiting will not mend. The error's own text is never repeated, since a
 * server may quote the command that carried the password.
 */
export function redisRefusal(error: unknown): string | undefined {
  const reply = messageOf(error);
  if (/^WRONGPASS|invalid password/.test(reply))
    return `Redis refused the password; correct it in ${PASSWORD_PLACES}`;
  if (reply.startsWith('NOAUTH')) return `Redis asks for a password; give it in ${PASSWORD_PLACES}`;
  if (answeredInTheClear(error)) return 'Redis does not use TLS; write FOUNDRY_REDIS_URL with redis://';
  return certificateFault(error, 'Redis', 'FOUNDRY_REDIS_CA');
}
