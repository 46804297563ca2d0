import { invalid } from '#domain/errors';
import type { Context } from '#operations/context';
import { callMemory } from '#operations/memory/calls';
import type { Handlers } from '../handlers-type';

export const memoryHandlers = (context: Context) =>
  ({
    async callMemory({ call, arguments_json, tree }) {
      if (!/^([0-9a-f]{40}|[0-9a-f]{64})?$/.test(tree))
        throw invalid('tree is no git object id; send the whole id, or nothing');
      return {
        result_json: JSON.stringify(
          await callMemory(context, call, arguments_json, { tree: tree || undefined }),
        ),
      };
    },
  }) satisfies Handlers;
