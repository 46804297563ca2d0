import { Ajv } from 'ajv';
import { lastObjectWith } from '../agents/answer';
import { fencedTexts } from '../documents/fences';
import { invalid, messageOf } from '../errors';
import { type JsonObject, tryParseJson } from '../json';

/** A caller's schema may use any keyword, so it gets a validator of its own. Its draft is not held against it. */
const compile = ({ $schema: _draft, ...schema }: JsonObject) =>
  new Ajv({ strict: false, logger: false }).compile(schema);

export function checkOutputSchema(source: string, schema: JsonObject): void {
  try {
    compile(schema);
  } catch (error) {
    throw invalid(`${source}: output_schema is no JSON Schema (${messageOf(error)}); correct it`);
  }
}

export const withSchemaRequest = (prompt: string, schema: object) =>
  `${prompt}\n\nEnd your answer with one JSON value, in a \`\`\`json fence, that fits this schema:\n${JSON.stringify(schema)}`;

/** The JSON that an answer is, or else ends with. */
function jsonIn(answer: string): unknown {
  const fenced = fencedTexts(answer, ['', 'json']).at(-1);
  return tryParseJson(answer) ?? tryParseJson(fenced ?? '') ?? lastObjectWith(undefined, answer);
}

export function requiredJsonIn(answer: string): unknown {
  const value = jsonIn(answer);
  if (value === undefined)
    throw invalid('the answer holds no JSON; end it with the object that was asked for');
  return value;
}

export function structuredOutput(
  answer: string,
  schema: JsonObject,
): { output: unknown } | { problem: string } {
  const output = jsonIn(answer) ?? answer;
  const validate = compile(schema);
  if (validate(output)) return { output };
  const [error] = validate.errors ?? [];
  return {
    problem: `the output does not fit output_schema: ${error?.instancePath || 'it'} ${error?.message}`,
  };
}
