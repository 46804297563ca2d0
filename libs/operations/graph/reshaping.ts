import { editFrontmatter, textOfFile } from '#domain/documents/frontmatter';
import { invalid, precondition } from '#domain/errors';
import { type FlowConfig, readConfig } from '#domain/flows/config/config';
import { checkTypeName } from '#domain/flows/config/graph-definitions';
import { configProblems } from '#domain/flows/config/problems';
import { SCHEMA_FILE, schemaOf } from '#domain/graph/schema';
import type { FileChanges } from '#stores/files/file-set';
import { formatStore } from '#stores/files/json-store';
import { configFiles } from '#stores/flows/config-files';
import { GraphDraft, readSchema, withGraphLock } from '#stores/graph/graph-files';
import { existsWithoutLinks } from '#stores/scoped/plain-files';

/** A change of definitions, together with the rows that must follow it. */
export class Reshaping {
  readonly rows: GraphDraft;
  readonly config: FlowConfig;
  readonly changes: FileChanges = {};
  private readonly files: Record<string, Buffer>;

  constructor(private readonly root: string) {
    this.files = configFiles(root);
    this.config = readConfig(this.files).config;
    this.rows = new GraphDraft(root);
  }

  textOf(path: string): string {
    return this.changes[path] ?? textOfFile(path, this.files[path] ?? Buffer.of());
  }

  create(path: string, text: string): void {
    if (this.files[path]) throw invalid(`${path} exists already; choose another name`);
    this.changes[path] = text;
  }

  /** Sets values in a file's frontmatter, and keeps its comments. */
  edit(path: string, ...values: [place: string[], value: unknown][]): void {
    this.changes[path] = editFrontmatter(this.textOf(path), values);
  }

  checkFreeTypeName(name: string): void {
    checkTypeName('the name', name);
    if (this.config.entityTypes.has(name) || this.config.edgeTypes.has(name))
      throw invalid(`there is a type ${name} already; choose another name`);
  }

  /** Refuses a change that would give the config a fault that it did not have. */
  save(): void {
    const files = { ...this.files };
    for (const [path, text] of Object.entries(this.changes)) {
      if (text === undefined) delete files[path];
      else files[path] = Buffer.from(text);
    }
    const [before, after] = [readConfig(this.files), readConfig(files)];
    const withoutLines = (problem: string) => problem.replace(/line \d+/g, '');
    const known = configProblems(before).map(withoutLines);
    const fault = [
      ...after.unreadable.values(),
      ...configProblems(after).filter((problem) => !known.includes(withoutLines(problem))),
    ][0];
    if (fault) throw precondition(`nothing was changed, as this would leave a fault in ${fault}`);
    const stored = existsWithoutLinks(this.root, SCHEMA_FILE) ? readSchema(this.root) : undefined;
    const schema = schemaOf(after.config, stored?.version ?? 1);
    const typesDiffer =
      stored &&
      JSON.stringify([stored.entities, stored.edges]) !== JSON.stringify([schema.entities, schema.edges]);
    this.rows.save({
      ...this.changes,
      [SCHEMA_FILE]: formatStore({ ...schema, version: schema.version + (typesDiffer ? 1 : 0) }),
    });
  }
}

/** With `apply` false it only looks. */
export const reshape = <T>(root: string, change: (reshaping: Reshaping) => T, apply = true) =>
  withGraphLock(root, () => {
    const reshaping = new Reshaping(root);
    const result = change(reshaping);
    if (apply) reshaping.save();
    return result;
  });
