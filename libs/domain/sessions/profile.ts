import { isAbsolute } from 'node:path';
import { parseDocument } from '../documents/json-document';
import { between, NONBLANK, oneOf, record, type Schema } from '../documents/schema';
import { invalid } from '../errors';
import type { Environment } from '../processes/environment';
import { isLoopback } from '../transport';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
export const OPENCODE_VERSION = /^1\.19\.\d+$/;

/** All that a managed session may run, and for how long. */
export interface Profile {
  schemaVersion: 1;
  id: string;
  consentRef: string;
  boundary: 'trusted-local-disposable';
  inference: 'local-test-only';
  binary: string;
  binaryDigest: string;
  provider: { id: string; model: string; baseURL: string };
  permissions: 'read-edit' | 'read-edit-shell';
  maxTurns: number;
  maxSteps: number;
  deadlineMs: number;
}

const PROVIDER_SCHEMA = record({ id: NONBLANK, model: NONBLANK, baseURL: NONBLANK });
const SCHEMA = record({
  schemaVersion: between(1, 1),
  id: NONBLANK,
  consentRef: NONBLANK,
  boundary: oneOf(['trusted-local-disposable']),
  inference: oneOf(['local-test-only']),
  binary: NONBLANK,
  binaryDigest: NONBLANK,
  provider: PROVIDER_SCHEMA,
  permissions: oneOf(['read-edit', 'read-edit-shell']),
  maxTurns: between(1, 3),
  maxSteps: between(1, 12),
  deadlineMs: between(1000, 120_000),
});

export function parseUuid(what: string, text: string): string {
  const id = text.trim().toLowerCase();
  if (UUID.test(id)) return id;
  throw invalid(`${what} is no UUID; make one with \`uuidgen\``);
}

export function parseProfile(file: string, bytes: Uint8Array): Profile {
  const profile = parseDocument<Profile>(file, bytes, SCHEMA);
  const refusal = (problem: string) => invalid(`${file}: ${problem}`);
  const extra = (value: object, { required = [] }: Schema) =>
    Object.keys(value).find((key) => !required.includes(key));
  // Elsewhere an unknown key is kept. Here it could be a credential, or a limit that would go unenforced.
  const unknown = extra(profile, SCHEMA) ?? extra(profile.provider, PROVIDER_SCHEMA);
  if (unknown !== undefined)
    throw refusal(`"${unknown}" is no part of a profile, and no provider key is accepted; remove it`);
  if (!isAbsolute(profile.binary)) throw refusal('binary is not an absolute path; give the whole of it');
  const binaryDigest = profile.binaryDigest.trim().toLowerCase();
  if (!/^[0-9a-f]{64}$/.test(binaryDigest))
    throw refusal("binaryDigest is no SHA-256; give the binary's `sha256sum`");
  const { id, model, baseURL } = profile.provider;
  // OpenCode would expand braces in its config, into a file's content or a variable.
  if (!/^[\w.-]+$/.test(id) || !/^[\w./:-]+$/.test(model) || /[{}]/.test(baseURL))
    throw refusal(
      'provider has characters that OpenCode would misread; use letters, digits, dots and dashes',
    );
  const url = URL.parse(baseURL);
  if (url?.protocol !== 'http:' || !isLoopback(url.hostname))
    throw refusal('provider.baseURL is not a loopback endpoint; give one like http://127.0.0.1:1234/v1');
  if (url.username || url.password || url.search || url.hash)
    throw refusal(
      'provider.baseURL has credentials, a query or a fragment, and no provider key is accepted; remove that',
    );
  return {
    ...profile,
    id: parseUuid(`${file}: id`, profile.id),
    consentRef: parseUuid(`${file}: consentRef`, profile.consentRef),
    binaryDigest,
  };
}

/** What makes OpenCode use the profile's endpoint and tools, and nothing else. */
export function openCodeEnvironment({ provider, permissions, maxSteps }: Profile): Environment {
  const model = `${provider.id}/${provider.model}`;
  const tools = [
    'read',
    'edit',
    'glob',
    'grep',
    'list',
    ...(permissions === 'read-edit-shell' ? ['bash'] : []),
  ];
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model,
      small_model: model,
      share: 'disabled',
      snapshot: false,
      formatter: false,
      lsp: false,
      enabled_providers: [provider.id],
      agent: { build: { steps: maxSteps } },
      provider: {
        [provider.id]: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: provider.baseURL },
          models: { [provider.model]: {} },
        },
      },
    }),
    OPENCODE_PERMISSION: JSON.stringify({
      '*': 'deny',
      ...Object.fromEntries(tools.map((tool) => [tool, 'allow'])),
    }),
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    // It would otherwise ask the npm registry for its plugin package.
    npm_config_offline: 'true',
  };
}
