import picomatch from 'picomatch';

export const matcherOf = (patterns: readonly string[]) => picomatch([...patterns], { dot: true });

/** Paths that a glob matches, with each wildcard filled in by each of `fillers` in turn. */
function samplesOf(pattern: string, fillers: readonly string[]): string[] {
  const [braces, choices] = /\{([^{}]*)\}/.exec(pattern) ?? [];
  if (braces && choices !== undefined)
    return choices.split(',').flatMap((choice) =>
      samplesOf(
        pattern.replace(braces, () => choice),
        fillers,
      ),
    );
  const plain = pattern.replace(/\[([^\]!^])[^\]]*\]/g, '$1').replaceAll('?', 'x');
  return fillers.flatMap((filler) => {
    const cut = filler.lastIndexOf('/') + 1;
    return plain.replaceAll('**/', () => filler.slice(0, cut)).replace(/\*+/g, () => filler.slice(cut));
  });
}

/** The ways in which a glob's folders and name could stand in another's wildcards. */
function fillersFrom(pattern: string): string[] {
  return samplesOf(pattern, ['x']).flatMap((path) => {
    const parts = path.split('/');
    return parts.flatMap((_, start) => {
      const rest = parts.slice(start).join('/');
      return [rest, rest.replace(/\.[^./]*$/, ''), parts[start] ?? ''];
    });
  });
}

/**
 * A path that both lists of globs match, if one is found. It tries the files that exist, and paths made up from the
 * globs themselves, so what it returns is always a true overlap, though an unusual one may be missed.
 */
export function patternsOverlap(
  ours: readonly string[],
  theirs: readonly string[],
  existing: readonly string[],
): string | undefined {
  const [isOurs, isTheirs] = [matcherOf(ours), matcherOf(theirs)];
  const madeUp = (patterns: readonly string[], others: readonly string[]) =>
    patterns.flatMap((pattern) => samplesOf(pattern, ['x', ...others.flatMap(fillersFrom)]));
  return [...existing, ...madeUp(ours, theirs), ...madeUp(theirs, ours)].find(
    (path) => isOurs(path) && isTheirs(path),
  );
}
