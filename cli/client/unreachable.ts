export class DaemonUnreachable extends Error {}
