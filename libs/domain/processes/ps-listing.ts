const COLUMNS = ['pid', 'ppid', 'pgid', 'stat', 'lstart'];
const ROW = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(\w{3} \w{3} +\d+ [\d:]{8} \d{4})(.*)$/gm;

export interface PsRow {
  pid: number;
  parent: number;
  group: number;
  zombie: boolean;
  stopped: boolean;
  /** To the second. */
  started: string;
  /** The command, followed by the environment. */
  description: string;
}

export interface PsQuery {
  /** Every process, unless this names one. */
  pid?: number;
  described: boolean;
}

/** macOS shows environments for -E, and procps and the BSDs for an `e` without a dash. */
export function psArguments(platform: string, { pid, described }: PsQuery): string[] {
  const [dash, environment] = platform === 'darwin' ? ['-', 'E'] : ['', 'e'];
  return [
    `${dash}${pid === undefined ? 'ax' : ''}ww${described ? environment : ''}`,
    // One to a flag, since some take all that follows an `=` for the column's heading.
    ...[...COLUMNS, ...(described ? ['command'] : [])].flatMap((column) => ['-o', `${column}=`]),
    ...(pid === undefined ? [] : ['-p', String(pid)]),
  ];
}

/** Reads what `ps` prints for those arguments in the C locale. */
export function parsePsListing(text: string): PsRow[] {
  return [...text.matchAll(ROW)].map(
    ([, pid, parent, group, state = '', started = '', description = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      zombie: state.startsWith('Z'),
      stopped: state.startsWith('T'),
      started,
      description: description.trim(),
    }),
  );
}

/** A command that only mentions the name, as a search for it would, does not count. */
export const hasVariable = ({ description }: PsRow, name: string) => description.includes(` ${name}=`);
