import type { Project } from '#domain/registry/project';
import { persisting, readStore, recordsOf, writeStore } from '../files/json-store';
import { lockPathFor, withLock } from '../files/lock';

const FORMAT_VERSION = 2;

export class RegistryStore {
  constructor(private readonly path: string) {}

  list(): Project[] {
    return this.load().projects;
  }

  /** `change` edits the list in place; if it throws, nothing is saved. */
  update<T>(change: (projects: Project[]) => T): Promise<T> {
    return persisting('failed to persist registry state', () =>
      withLock(lockPathFor(this.path), () => {
        const { file, projects } = this.load();
        const result = change(projects);
        writeStore(this.path, { ...file, version: FORMAT_VERSION, projects });
        return result;
      }),
    );
  }

  private load() {
    const file = { version: FORMAT_VERSION, ...readStore(this.path, FORMAT_VERSION) };
    return { file, projects: recordsOf<Project>(this.path, file, 'projects', ['name', 'path', 'branch']) };
  }
}
