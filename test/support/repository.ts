import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inCheckout } from './processes';
import { writeFiles } from './scratch';

/** A real git repository, standing for an owner's checkout. */
export class TestRepository {
  constructor(
    readonly path: string,
    private readonly program = 'git',
  ) {}

  static create(path: string, files?: Record<string, string | Buffer>): TestRepository {
    mkdirSync(path, { recursive: true });
    const repository = new TestRepository(path);
    repository.git('init', '--quiet', '--initial-branch=main');
    if (files) repository.commit(files, 'Begin');
    return repository;
  }

  git(...args: string[]): string {
    const identity = ['-c', 'user.name=Owner', '-c', 'user.email=owner@example.test'];
    const env = { PATH: `${process.env.PATH}:${inCheckout('.tools/git-lfs/bin')}`, GIT_CONFIG_NOSYSTEM: '1' };
    return execFileSync(this.program, [...identity, ...args], {
      cwd: this.path,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trimEnd();
  }

  commit(files: Record<string, string | Buffer>, message = 'Work of the owner'): string {
    writeFiles(this.path, files);
    this.git('add', '--', ...Object.keys(files));
    this.git('commit', '--quiet', '--message', message, '--', ...Object.keys(files));
    return this.git('rev-parse', 'HEAD');
  }

  /** A bare copy that becomes this repository's origin. */
  addOrigin(): TestRepository {
    const origin = new TestRepository(`${this.path}-origin.git`);
    this.git('clone', '--quiet', '--bare', '.', origin.path);
    this.git('remote', 'add', 'origin', origin.path);
    return origin;
  }

  get trunk(): string {
    return this.git('rev-parse', 'main');
  }

  show(revision: string | undefined, file: string): string {
    return this.git('show', `${revision}:${file}`);
  }

  filesAt(revision = 'main'): string[] {
    return this.git('ls-tree', '-r', '--name-only', revision).split('\n');
  }

  read(file: string): string | undefined {
    return existsSync(join(this.path, file)) ? readFileSync(join(this.path, file), 'utf8') : undefined;
  }

  get branches(): string[] {
    return this.git('for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n');
  }

  get worktreeCount(): number {
    return this.git('worktree', 'list').split('\n').length;
  }
}
