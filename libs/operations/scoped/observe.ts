import { FoundryError, messageOf } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import type { Receipt } from '#domain/receipts/receipt';
import { hashOf } from '#domain/scoped/artifacts';
import { assess, type RunFacts } from '#domain/scoped/assess';
import { type Observed, type WorkContext, workContext } from '#domain/scoped/context';
import type { ReviewReport } from '#domain/scoped/review';
import type { Loaded, ScopedRun } from '#domain/scoped/run';
import { fingerprintOf, surveyCheckout } from '#host/scoped/fingerprint';
import { lockHolder } from '#stores/files/lock';
import { RunStore } from '#stores/scoped/run-store';
import { requireWorkspace } from '#stores/scoped/workspace';
import { loadContract, loadGates, loadSpec, readScopeFacts } from './scope-facts';

const MOST_READS = 4;

/** An initialised project. `root` is the real path of its top. */
export interface Workspace {
  root: string;
  env: Environment;
}

export interface Observation {
  runs: RunStore;
  context: WorkContext;
  /** The active run, or else the last completed one. */
  observed?: Observed;
}

/** Reads the work as it stands. It runs no check, and changes no saved work. */
export async function observe({ root, env }: Workspace): Promise<Observation> {
  requireWorkspace(root);
  const runs = new RunStore(root);
  for (let reads = 1; reads <= MOST_READS; reads++) {
    const run = runs.latest();
    const surveying = surveyCheckout(root);
    const scope = run && readScopeFacts(runs, run);
    const gates = scope?.gates ?? loadGates(root);
    const documents = [run?.spec, run?.contract].filter((path) => path !== undefined);
    const [files, receipt] = await Promise.all([
      surveying.then((survey) => fingerprintOf(survey, { env, gates: gates.value ?? [], documents })),
      run && loadReceipt(runs, run),
    ]);
    const fingerprint = { ...files, 'check settings': gates.sha256 ?? '' };
    const facts: RunFacts | undefined = run &&
      scope &&
      receipt && {
        ...scope,
        fingerprint,
        receipt,
        review: runs.loadArtifact<ReviewReport>(run.id, 'reviews', 'review', run.reviews.at(-1)),
        busy: lockHolder(runs.activityLock(run.id)) !== undefined,
      };
    // A reader takes no lock, so a change that fell between two of its reads would mix two states.
    const again = runs.latest();
    if (
      hashOf([run, scope?.contract.sha256, scope?.spec.sha256]) !==
      hashOf([again, ...documentHashes(runs, again)])
    )
      continue;
    const observed = facts && { facts, assessment: assess(facts) };
    return { runs, observed, context: workContext(root, fingerprint, observed) };
  }
  throw new FoundryError('UNAVAILABLE', 'the work keeps changing while it is read; read it again');
}

const documentHashes = ({ root }: RunStore, run: ScopedRun | undefined) => [
  run?.contract && loadContract(root, run.contract).sha256,
  run && loadSpec(root, run.spec).sha256,
];

async function loadReceipt(runs: RunStore, { id, verification }: ScopedRun): Promise<Loaded<Receipt>> {
  const store = runs.receipts(id);
  try {
    const receipt = verification && store.find(verification.receipt);
    if (!receipt) return { status: 'missing', problem: `the receipt ${verification?.receipt} is missing` };
    const log = await store.spoiltLogOf(receipt);
    return log
      ? { status: 'invalid', problem: `the log ${log} is missing or altered` }
      : { status: 'ok', value: receipt, sha256: hashOf(receipt) };
  } catch (error) {
    return { status: 'invalid', problem: messageOf(error).replace(/; mend it.*/, '') };
  }
}
