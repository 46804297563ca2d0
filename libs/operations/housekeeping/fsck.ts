import { setImmediate as nextTurn } from 'node:timers/promises';
import { SYSTEM_PROJECT } from '#domain/events/event';
import {
  AnnouncedStates,
  compareWithLog,
  type Inconsistency,
  ignoredCampaignKeys,
  problem,
  problemFrom,
  unregisteredCampaigns,
  warning,
} from '#domain/housekeeping/consistency';
import { isUnderWay } from '#domain/housekeeping/restoration';
import { canonicalJson } from '#domain/json';
import { listSome } from '#domain/text';
import { isTerminal, type WorkItem } from '#domain/work-items/work-item';
import { ifPossible } from '#stores/files/if-possible';
import { openStores } from '#stores/stores';
import type { Context } from '../context';
import { requireHome } from './backup';
import { checkRepository } from './check-repository';
import { checkJournal, checkLedger, checkLog, checkStores } from './check-stores';
import { checkProducts } from './products';
import { checkLedgerExists, checkSessions, checkSpend } from './silent-damage';

export interface FsckReport {
  ok: boolean;
  checked: { items: number; events: number; projects: number };
  findings: Inconsistency[];
}

const SILENT = { info: () => {}, warn: () => {}, error: () => {} };

/** Checks the stores, the log and the repositories against each other. It takes no lock and writes nothing. */
export async function fsck(given: Context, onStep: (step: string) => void): Promise<FsckReport> {
  requireHome(given.home);
  // Fresh stores remember no last good reading, and what they would warn of becomes a finding.
  const context = { ...given, ...openStores(given.home, SILENT), logger: SILENT };
  const { ledger } = context;
  const findings: Inconsistency[] = [];
  /** One check's trouble is a finding, and stops no other. */
  const run = async (
    step: string,
    kind: string,
    check: () => Iterable<Inconsistency> | AsyncIterable<Inconsistency>,
  ) => {
    onStep(step);
    await nextTurn();
    try {
      for await (const finding of check()) findings.push(finding);
    } catch (error) {
      findings.push(problemFrom(kind, error));
    }
  };

  await run('the stores', 'unreadable_store', () => checkStores(context));
  await run('the products', 'broken_product', () => checkProducts(context));
  await run('the spend', 'unreadable_store', () => checkSpend(context));
  await run('the ledger', 'unreadable_store', () => checkLedgerExists(context));
  const { items, findings: ledgerFindings } = checkLedger(context);
  findings.push(...ledgerFindings);
  // Taken before the log is read, since a later commit delivers these events and replaces them.
  const outbox = items && ledger.outbox();

  const announced = new AnnouncedStates();
  const eventIds = new Set<string>();
  // A log, registry or campaign store that cannot be read is reported by another check.
  for (const month of ifPossible(() => context.log.months()) ?? [])
    await run(`the log of ${month}`, 'unreadable_store', () => checkLog(context, month, eventIds, announced));
  for (const event of outbox?.events ?? []) if (!eventIds.has(event.id)) announced.note(event);

  const projects = ifPossible(() => context.registry.list());
  const names = projects?.map(({ name }) => name);
  const campaigns = ifPossible(() => context.campaigns.list()) ?? [];
  if (names) findings.push(...unregisteredCampaigns(campaigns, names));
  findings.push(...ignoredCampaignKeys(campaigns));
  if (items) {
    await run('the items', 'unreadable_store', function* () {
      // Listed again, since a month may have been pruned meanwhile.
      const months = context.log.months();
      for (const item of items)
        yield* [...compareWithLog(item, announced.get(item.id), months), ...checkJournal(context, item)];
      for (const item of items.filter(isUnderWay)) yield* checkSessions(context, item.id);
      yield* itemsOnlyInLog(context, [...announced.keys()]);
      if (names) yield* itemsWithoutProject(items, names);
    });
    for (const project of projects ?? []) {
      const own = items.filter((item) => item.project === project.name);
      await run(project.name, 'unreadable_project', () => checkRepository(context, project, own));
    }
  }

  // Whatever was found about an item that has changed meanwhile compared two different moments.
  const before = new Map(items?.map((item) => [item.id, item]));
  const standing = findings.filter(
    ({ item_id: id }) =>
      id === undefined ||
      canonicalJson(before.get(id)) === canonicalJson(ledger.read((view) => view.get(id))),
  );
  return {
    ok: standing.every(({ severity }) => severity !== 'problem'),
    checked: { items: before.size, events: eventIds.size, projects: projects?.length ?? 0 },
    findings: standing,
  };
}

function itemsOnlyInLog({ ledger, home }: Context, logged: readonly string[]): Inconsistency[] {
  // An item is in the ledger before it is in the log, so the ledger is read again, after the log.
  const known = new Set(ledger.read((view) => view.ids()));
  const lost = logged.filter((id) => !known.has(id));
  if (lost.length === 0) return [];
  const fix = `${home.ledger} was edited or replaced, so restore it from a backup`;
  return [
    problem('item_not_in_ledger', `the log has events of ${listSome(lost)}, which the ledger lacks`, fix),
  ];
}

function itemsWithoutProject(items: readonly WorkItem[], projects: readonly string[]): Inconsistency[] {
  return items
    .filter(
      (item) => !isTerminal(item) && item.project !== SYSTEM_PROJECT && !projects.includes(item.project),
    )
    .map(({ id, project }) =>
      warning(
        'unregistered_project',
        `${id} belongs to ${project}, which is not registered, so its work was not checked`,
        'add the project with `foundry registry add <path>`, or close the item',
        id,
      ),
    );
}
