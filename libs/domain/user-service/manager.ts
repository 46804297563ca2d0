export const MANAGER_NAMES = ['systemd', 'launchd'] as const;
export type ManagerName = (typeof MANAGER_NAMES)[number];

export type Command = string[];

/** One service as one manager knows it: its file, and the commands that act on it. */
export interface ManagedService {
  manager: ManagerName;
  name: string;
  path: string;
  text: string;
  /** Succeeds if the manager has a session for this user. */
  probe: Command;
  /** Succeeds while the manager holds the service, and so has something to stop. */
  isLoaded: Command;
  stop: Command;
  /** Has the service start at each login, and now. */
  activate(state: { loaded: boolean }): Command[];
  /** Starts it after `foundry down`. */
  start: Command;
  beforeRemoval: Command[];
  afterRemoval: Command[];
  readLog: Command;
  /** When it runs, and how to change that. */
  lifetime: string;
}
