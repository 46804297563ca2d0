/** Apart from the clients themselves, so that the CLI can list them without loading any parser. */
export const CLIENT_NAMES = ['claude', 'codex', 'opencode'] as const;
export type ClientName = (typeof CLIENT_NAMES)[number];
