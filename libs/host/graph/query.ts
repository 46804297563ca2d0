import { invalid } from '#domain/errors';
import { textAt, tryParseJson } from '#domain/json';
import { capture } from '../processes/capture';
import { builtProgram } from '../programs';

const TIMEOUT_MS = 5000;
const MOST_ROWS = 1000;

export interface QueryRequest {
  cache: string;
  tables: { name: string; filter: string }[];
  sql: string;
  mostRows: number;
}

export async function runQuery(
  request: Omit<QueryRequest, 'mostRows'>,
): Promise<{ headers: string[]; rows: unknown[][]; truncated: boolean }> {
  const { stdout, timedOut } = await capture(builtProgram('query'), {
    env: {},
    input: JSON.stringify({ ...request, mostRows: MOST_ROWS }),
    timeoutMs: TIMEOUT_MS,
  });
  if (timedOut)
    throw invalid(`the query took more than ${TIMEOUT_MS / 1000} s; narrow it, or bound its recursion`);
  const answer = tryParseJson(stdout.toString());
  const fault = answer === undefined ? 'it could not be answered' : textAt(answer, 'error');
  if (fault)
    throw invalid(
      `the query failed (${fault}); write one SELECT over ${request.tables.map(({ name }) => name).join(', ') || 'tables that may be read'}`,
    );
  return answer as Awaited<ReturnType<typeof runQuery>>;
}
