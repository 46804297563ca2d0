import type { FoundryExtensionsServiceImplementation } from '#proto/extensions';
import type { FoundryServiceImplementation } from '#proto/foundry';

/** One subject's calls, from either service. */
export type Handlers = Partial<FoundryServiceImplementation & FoundryExtensionsServiceImplementation>;
