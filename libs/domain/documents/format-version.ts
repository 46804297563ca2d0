import { precondition } from '../errors';

export function checkFormatVersion(file: string, version: number | undefined, newest: number): void {
  if (version !== undefined && version > newest) {
    throw precondition(
      `${file} has format version ${version}, but this Foundry reads up to ${newest}; upgrade Foundry`,
    );
  }
}
