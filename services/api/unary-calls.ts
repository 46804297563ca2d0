import { invalid, messageOf } from '#domain/errors';
import { FoundryExtensionsDefinition } from '#proto/extensions';
import { FoundryDefinition } from '#proto/foundry';
import type { Handlers } from './handlers-type';

interface MessageType {
  fromPartial(message: unknown): unknown;
  encode(message: unknown): { finish(): Uint8Array };
  decode(bytes: Uint8Array): unknown;
}

interface Method {
  requestType: MessageType;
  responseType: MessageType;
  requestStream: boolean;
  responseStream: boolean;
}

/** Going through the wire's encoding gives a handler the types that it would get over gRPC. */
function asOnTheWire(type: MessageType, request: unknown): unknown {
  try {
    return type.decode(type.encode(type.fromPartial(request)).finish());
  } catch (error) {
    throw invalid(`the request does not fit the call (${messageOf(error)}); see its message in the .proto`);
  }
}

/** The handlers as plain functions, for `--offline` and HTTP, so that every way gives the same answers. */
export function unaryCalls(handlers: Handlers): Map<string, (request: unknown) => Promise<unknown>> {
  const methods: Record<string, Method> = {
    ...FoundryDefinition.methods,
    ...FoundryExtensionsDefinition.methods,
  };
  return new Map(
    Object.entries(methods).flatMap(
      ([name, { requestType, responseType, requestStream, responseStream }]) => {
        const handler: unknown = Reflect.get(handlers, name);
        if (typeof handler !== 'function' || requestStream || responseStream) return [];
        const call = async (request: unknown) =>
          responseType.fromPartial(await handler(asOnTheWire(requestType, request)));
        return [[name, call] as const];
      },
    ),
  );
}
