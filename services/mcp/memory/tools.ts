import type { Schema } from '#domain/documents/schema';
import { hasCode, messageOf } from '#domain/errors';
import { type AgentCallName, type ArgumentsOf, agentCalls } from '#operations/memory/calls';
import type { MemoryClient } from '#operations/memory/client';
import { readCalls } from '#operations/memory/reads';
import { errorAnswer, type Tool } from '../tool';
import { DESCRIPTIONS } from './descriptions';

export function memoryTools(memory: MemoryClient): Tool[] {
  return (Object.keys(DESCRIPTIONS) as AgentCallName[]).map((name) => {
    const readOnly = name in readCalls;
    return {
      name,
      description: DESCRIPTIONS[name],
      schema: namingKey(agentCalls[name].schema, memory.project.key),
      readOnly,
      run: (args) =>
        memory.call(name, args as unknown as ArgumentsOf<typeof name>).catch((error: unknown) => {
          const isAnswer = hasCode(error, 'INVALID_ARGUMENT') || (readOnly && hasCode(error, 'NOT_FOUND'));
          if (!isAnswer) throw error;
          return errorAnswer(messageOf(error));
        }),
    };
  });
}

/** Not every client shows its model the server's instructions. */
function namingKey(schema: Schema, key: string): Schema {
  const { properties = {} } = schema;
  const named = ['project_key', 'event_json'].flatMap((name) => {
    const property = properties[name];
    return property
      ? [[name, { ...property, description: `${property.description} Here the project_key is "${key}".` }]]
      : [];
  });
  return { ...schema, properties: { ...properties, ...Object.fromEntries(named) } };
}
