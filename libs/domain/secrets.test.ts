import { expect, test } from '@jest/globals';
import { redactor } from './secrets';

const redact = redactor(
  {
    ANTHROPIC_API_KEY: 'sk-"quoted"-key',
    AWS_SECRET_ACCESS_KEY: '/starts/with+a/slash0123456789',
    DATABASE_URL: 'postgres://app:p%40ssw0rd-1@db/app',
    FOUNDRY_TLS_KEY: '/etc/foundry/key.pem',
    SHORT_TOKEN: 'true',
    PGPASSWORD: 'first-secret',
    SECRET_KEY_BASE: 'second-secret',
    DEPLOY_KEY: 'BEGIN\nAAAAB3NzaC1yc2EAAAADAQABAAAB\nEND',
    FOUNDRY_REDIS_URL: 'redis://host?password=third-secret',
    TEST_DATABASE: 'postgres://postgres:postgres@localhost/db',
    NODE_ENV: 'production',
  },
  () => ['from-a-file'],
);

test.each([
  ['sk-"quoted"-key, from-a-file, p@ssw0rd-1', '[redacted], [redacted], [redacted]'],
  ['/starts/with+a/slash0123456789', '[redacted]'],
  ['first-secret second-secret third-secret', '[redacted] [redacted] [redacted]'],
  ['AAAAB3NzaC1yc2EAAAADAQABAAAB', '[redacted]'],
  ['redis://:a@b@host:6379', 'redis://:[redacted]@host:6379'],
  ['https://ghp_0123456789abcdefghij@example.test', 'https://[redacted]@example.test'],
  [JSON.stringify({ msg: 'sk-"quoted"-key' }), '{"msg":"[redacted]"}'],
])('%s is hidden', (text, hidden) => expect(redact(text)).toBe(hidden));

test('paths, ordinary values and URLs without a password are left alone', () => {
  const text =
    '/etc/foundry/key.pem true production postgres docker://node:20@sha256:ab ssh://git@host:22/a http://localhost:80/@scope';
  expect(redact(text)).toBe(text);
});
