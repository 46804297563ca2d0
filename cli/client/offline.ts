import { fileHandlers } from '#api/file-handlers';
import type { Environment } from '#domain/processes/environment';
import { openLocalContext } from '#operations/context';
import { FoundryExtensionsDefinition } from '#proto/extensions';
import { FoundryDefinition } from '#proto/foundry';
import type { Daemon } from './daemon';

interface MessageType {
  fromPartial(message: object): unknown;
}

type Definition = {
  methods: Record<string, { requestType: MessageType; responseType: MessageType; responseStream: boolean }>;
};

/** Stands in for the daemon by calling the API's own handlers here, so both ways give the same answers. */
export function openOffline(env: Environment): Daemon {
  const handlers = new Map<string, unknown>(Object.entries(fileHandlers(openLocalContext(env))));
  const clientOf = ({ methods }: Definition): unknown =>
    Object.fromEntries(
      Object.entries(methods).flatMap(([name, { requestType, responseType, responseStream }]) => {
        const handler = handlers.get(name);
        if (typeof handler !== 'function' || responseStream) return [];
        return [
          [
            name,
            async (request: object) =>
              responseType.fromPartial(await handler(requestType.fromPartial(request))),
          ],
        ];
      }),
    );
  return {
    foundry: clientOf(FoundryDefinition) as Daemon['foundry'],
    extensions: clientOf(FoundryExtensionsDefinition) as Daemon['extensions'],
    close: () => {},
  };
}
