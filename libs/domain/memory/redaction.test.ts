import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { redactWrite, withoutPersonalData, withoutSecrets } from './redaction';

const store = <T>(write: T) => redactWrite(write, (text) => text);
const filler = 'a1B2'.repeat(6);

test.each([
  `sk-${filler}`,
  `key=sk-ant-api03-${filler}`,
  `AKIA${'A1'.repeat(8)}`,
  `ghp_${filler}`,
  `github_pat_${filler}`,
  `xoxb-12345-${filler}`,
  `Authorization: Bearer ${filler}`,
  '-----BEGIN OPENSSH PRIVATE KEY-----\nabcdef',
  'password=hunter2',
  'DB_PASSWORD_PROD=hunter2',
  'SECRET_TOKEN=abcdef123456',
  '**password**: hunter2',
  'Authorization: Bearer abcdefghijklmnop',
  'DB_PASSWORD = "two words"',
  '{"api_key": "abcdef"}',
  '{\\"apiKey\\":\\"abcdef\\"}',
  'client-secret: abcdef',
  'access token: abcdef',
])('%j refuses a write without being repeated, and is blanked in what Foundry writes itself', (secret) => {
  expect(() => store({ details: { lines: [`see ${secret}`] } })).toThrow(
    /^details\.lines\[0\] holds an? [\w ]+, so nothing was stored/,
  );
  const blanked = withoutSecrets(`see ${secret}`);
  expect(blanked).toContain('[REDACTED SECRET]');
  expect(store({ blanked })).toEqual({ blanked });
});

test.each<object>([
  { password: 'hunter2' },
  { env: { API_KEY: 12345678 } },
  { secret: ['abcdef'] },
  { [`ghp_${filler}`]: 1 },
])('a secret in the structure %j refuses a write', (details) =>
  expect(() => store({ details })).toThrow('nothing was stored'),
);

test.each([
  ['write to a.b+c@mail.example.org.', 'write to [REDACTED EMAIL].'],
  ['josé@exämple.de', '[REDACTED EMAIL]'],
  ['card 4539 1488 0343 6467.', 'card [REDACTED PAYMENT CARD].'],
  ['4539-1488-0343-6467', '[REDACTED PAYMENT CARD]'],
  ['4539 1488 0343 6467 124', '[REDACTED PAYMENT CARD] 124'],
  ['4539148803436467', '[REDACTED PAYMENT CARD]'],
  ['3400 000000 00009', '[REDACTED PAYMENT CARD]'],
  ['tel:415-555-0132, Phone:+14155550132', 'tel:[REDACTED PHONE], Phone:[REDACTED PHONE]'],
  ['from 8.8.8.8:53.', 'from [REDACTED IP]:53.'],
  ['call +44 20 7946 0958', 'call [REDACTED PHONE]'],
  ['(415) 555-0132 or 415-555-0132 or 555-0132', '[REDACTED PHONE] or [REDACTED PHONE] or [REDACTED PHONE]'],
])('%j becomes %j', (text, expected) => expect(store({ text })).toEqual({ text: expected }));

test.each([
  'the task-queue-with-a-long-name and risk-assessment-of-the-year',
  'use bearer authentication; password: tiny; if (password === stored)',
  `api_key = process.env.API_KEY, secret: \${SECRET}`,
  'password: string, apiKey: config.apiKey, password=$DB_PASSWORD, invalid password: expected 8, Bearer OAuth2.0',
  'takes 250-1500 ms, Lines 220-1040, sizes 256 512 1024, +12345678 bytes, react@18.2.0-rc.next, getty@tty1.service',
  '4242 4242 4242 4242 and 4539148803436468',
  '10.0.0.1 127.0.0.1 192.168.1.20 172.16.0.9 100.64.0.1 999.1.1.1 1.2.3.4.5',
  '2026-12-25, 25.12.2026, 12/25/2026, 01-02-2026, 2026-12-25T10:00:00+02:00, 2026-12-25 10:00',
  'v10.20.300, lines 200-1400, 1700000000004, 1234567, +1234 -56',
  '123e4567-e89b-12d3-a456-426614174000 rcp_4539148803436467aaaaaaaa',
  'git@github.com:owner/repo.git, react@18.2.0, logo@2x.png',
])('%j is left alone', (text) => expect(store({ text })).toEqual({ text }));

test('redacting again changes nothing', () => {
  const parts = fc.constantFrom(
    'a@b.co',
    '8.8.8.8',
    '4539148803436467',
    '415-555-0132',
    '+1',
    ' ',
    '-',
    '.',
    '7',
    '(',
    ')',
    'x',
  );
  fc.assert(
    fc.property(fc.array(parts, { maxLength: 12 }), (pieces) => {
      const once = withoutPersonalData(pieces.join(''));
      expect(store({ once })).toEqual({ once });
    }),
    { seed: 7, numRuns: 2000 },
  );
});
