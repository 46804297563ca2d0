import { extname } from 'node:path';

interface FoundSecret {
  /** The name of secretlint's rule, such as `github`. */
  rule: string;
  text: string;
  line: number;
}

const RULE_PREFIX = '@secretlint/secretlint-rule-';
/** A login for a test database or a made-up host opens nothing. */
const HARMLESS_LOGIN =
  /@([\w-]+|127\.[\d.]+|([\w.-]+\.)?(example(\.\w+)?|test|invalid|localhost))(?![\w.-])/i;

async function load() {
  const [{ lintSource }, preset] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
  ]);
  // With that rule, an agent could silence the others by a comment.
  const rules = preset.rules
    .filter(({ meta }) => meta.id !== `${RULE_PREFIX}filter-comments`)
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));
  return { lintSource, rules };
}

let scanner: ReturnType<typeof load> | undefined;

export async function findSecrets(content: string, path = 'text'): Promise<FoundSecret[]> {
  scanner ??= load();
  const { lintSource, rules } = await scanner;
  const source = { content, filePath: path, ext: extname(path), contentType: 'text' } as const;
  const { messages } = await lintSource({ source, options: { config: { rules }, noPhysicFilePath: true } });
  return messages
    .filter(({ messageId }) => messageId !== 'AWSAccountID')
    .map(({ ruleId, range, loc }) => ({
      rule: ruleId.replace(RULE_PREFIX, ''),
      text: content.slice(...range),
      line: loc.start.line,
    }))
    .filter(({ text }) => !(text.includes('://') && HARMLESS_LOGIN.test(text)));
}

/** For words that go into a commit or onto an item. */
export async function withoutSecrets(text: string): Promise<string> {
  const found = text === '' ? [] : await findSecrets(text);
  return found.reduce((rest, secret) => rest.replaceAll(secret.text, '[redacted]'), text);
}
