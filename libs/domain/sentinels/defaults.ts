/** Each has a name, a cron line and the type of its event. */
export const DEFAULT_SENTINELS = [
  ['nightly-maintenance', '0 2 * * *', 'maintenance_cycle_started'],
  ['daily-commit-digest', '0 17 * * *', 'commit_digest_started'],
  ['ops-digest', '0 */3 * * *', 'ops_digest_started'],
  ['nightly-supply-chain', '0 6 * * *', 'supply_chain_scan_started'],
  ['work-reconciler', '30 */3 * * *', 'work_reconcile_started'],
] as const;

export const isDefaultSentinel = (name: string) => DEFAULT_SENTINELS.some(([each]) => each === name);
