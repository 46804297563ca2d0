// Which versions of npm packages an advisory concerns, as ranges that npm would read.

import { listAt, textAt } from '../json';

const affecting = (name: string | undefined, range: string | undefined) =>
  name && range ? [{ package: name, range }] : [];

/** `via` is an advisory among the `packages` of npm's report. Their `effects` lead to those that depend on them. */
export function affectedByNpm(packages: unknown, via: unknown) {
  const name = textAt(via, 'name') ?? '';
  const reached = new Set([name]);
  for (const each of reached)
    for (const effect of listAt(packages, each, 'effects')) reached.add(String(effect));
  return [...reached].flatMap((each) =>
    affecting(each, each === name ? textAt(via, 'range') : textAt(packages, each, 'range')),
  );
}

export function affectedByOsv(vulnerability: unknown) {
  return listAt(vulnerability, 'affected')
    .filter((entry) => textAt(entry, 'package', 'ecosystem') === 'npm')
    .flatMap((entry) => {
      const ranges = listAt(entry, 'ranges').filter((range) => textAt(range, 'type') !== 'GIT');
      const spans = [
        ...ranges.flatMap((range) => spansOf(listAt(range, 'events'))),
        ...listAt(entry, 'versions'),
      ];
      return affecting(textAt(entry, 'package', 'name'), spans.join(' || '));
    });
}

/** Each `introduced` opens a span, which a `fixed` or a `last_affected` closes. */
function spansOf(events: readonly unknown[]): string[] {
  const spans: string[] = [];
  for (const event of events) {
    const [introduced, fixed, last] = ['introduced', 'fixed', 'last_affected'].map((key) =>
      textAt(event, key),
    );
    if (introduced) spans.push(`>=${introduced}`);
    else if (fixed || last) spans.push(`${spans.pop() ?? ''} ${fixed ? `<${fixed}` : `<=${last}`}`);
  }
  return spans;
}
