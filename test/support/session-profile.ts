import { randomUUID } from 'node:crypto';

/** A valid profile for a managed session. */
export const sessionProfile = (binary: string, binaryDigest: string, modelUrl: string) => ({
  schemaVersion: 1,
  id: randomUUID(),
  consentRef: randomUUID(),
  boundary: 'trusted-local-disposable',
  inference: 'local-test-only',
  binary,
  binaryDigest,
  provider: { id: 'local-test', model: 'test-model', baseURL: `${modelUrl}/v1` },
  permissions: 'read-edit-shell',
  maxTurns: 3,
  maxSteps: 4,
  deadlineMs: 120_000,
});
