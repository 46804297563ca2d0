import { formatDuration } from '#domain/time';
import type { GlobalOptions } from '../command';
import { colors, onTerminal, plainLine, print } from './terminal';

const CLEAR_LINE = '\r\u001b[2K';
const REDRAW_EVERY_MS = 1000;
/** Off a terminal, a step is announced only once it has taken this long, and then again at long intervals. */
const FIRST_NOTICE_MS = 2000;
const LATER_NOTICE_MS = 60_000;

/** Finished lines, and below them one line for what is happening now. */
export class Progress {
  private activity: { name: string; detail: string; since: number; noticeAt: number } | undefined;
  private readonly timer = setInterval(() => this.draw(), REDRAW_EVERY_MS).unref();

  constructor(private readonly silent: boolean) {}

  line(text: string): void {
    if (this.silent) return;
    print(onTerminal ? CLEAR_LINE + text : text);
    this.draw();
  }

  begin(name: string): void {
    this.activity = { name, detail: '', since: performance.now(), noticeAt: FIRST_NOTICE_MS };
    this.draw();
  }

  /** Ends what is happening now with its result. */
  finish(result: string): void {
    this.activity = undefined;
    this.line(result);
  }

  detail(text: string): void {
    if (this.activity) this.activity.detail = text;
  }

  end(): void {
    clearInterval(this.timer);
    this.activity = undefined;
    if (onTerminal && !this.silent) process.stdout.write(CLEAR_LINE);
  }

  private draw(): void {
    if (this.silent || !this.activity) return;
    const { name, detail, since, noticeAt } = this.activity;
    const elapsed = Math.floor((performance.now() - since) / 1000) * 1000;
    const text = `… ${name}${elapsed > 0 ? ` (${formatDuration(elapsed)})` : ''} ${detail}`;
    if (onTerminal) {
      // Wrapping is turned off for this line, since a wrapped one could not be cleared.
      process.stdout.write(
        `${CLEAR_LINE}\u001b[?7l${colors.dim(plainLine(text, (process.stdout.columns || 80) - 1))}\u001b[?7h`,
      );
    } else if (elapsed >= noticeAt) {
      print(plainLine(text, 160));
      this.activity.noticeAt = elapsed + LATER_NOTICE_MS;
    }
  }
}

/** Shows the progress of `work`, unless the output is JSON, and clears the last line however it ends. */
export async function withProgress<T>(
  { json }: GlobalOptions,
  work: (progress: Progress) => Promise<T>,
): Promise<T> {
  const progress = new Progress(json === true);
  try {
    return await work(progress);
  } finally {
    progress.end();
  }
}
