// The package ships no types. These are the functions that Foundry calls.
declare module 'semver' {
  const semver: {
    valid(version: string): string | null;
    validRange(range: string): string | null;
    prerelease(version: string): readonly (string | number)[] | null;
    compare(a: string, b: string): number;
    gt(a: string, b: string): boolean;
    satisfies(version: string, range: string, options?: { includePrerelease: boolean }): boolean;
    intersects(range: string, other: string): boolean;
  };
  export default semver;
}
