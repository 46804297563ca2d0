import type { TrunkLanding } from '#domain/housekeeping/restoration';
import type { Trunk } from '#domain/registry/project';
import { Git } from '../git/git';
import { localTip, trackingRef } from '../git/trunk';

/** Trunk's tip here, and the remote's as it was last fetched. It asks no network. */
export async function knownTips(trunk: Trunk): Promise<string[]> {
  const local = await localTip(trunk);
  const remote = await new Git(trunk.path).commitOf(trackingRef(trunk));
  return remote === undefined || remote === local ? [local] : [local, remote];
}

/** The commits behind a tip that have a `Foundry-Item` trailer, newest first. */
export async function landingsBehind(git: Git, tip: string): Promise<TrunkLanding[]> {
  const trailer = (key: string) => `%(trailers:key=${key},valueonly,separator=%x2C)`;
  const format = `--format=%H%x09${trailer('Foundry-Item')}%x09${trailer('Foundry-Receipt')}`;
  const records = await git.list([
    'log',
    '-z',
    '--no-show-signature',
    '--basic-regexp',
    '--grep=^Foundry-Item: ',
    format,
    tip,
    '--',
  ]);
  return records.flatMap((record) => {
    const [commit = '', items = '', receipt = ''] = record.split('\t');
    // A squash of several landings names each item, and is the tree of no one receipt.
    const named = items.split(',').filter(Boolean);
    return named.map((item) => ({ item, commit, receipt: (named.length === 1 && receipt) || undefined }));
  });
}
