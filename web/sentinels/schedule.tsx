import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { call } from '../api/calls';
import { Refusal } from '../projects/problems';
import './sentinels.css';

const inZone = (at: string, timeZone: string) =>
  new Date(at).toLocaleString(undefined, {
    weekday: 'short',
    year: 'numeric',
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
    timeZone,
  });

/** The next firings, as the scheduler reckons them, in the schedule's own zone. */
export function Firings({ cron, tz }: { cron: string; tz: string }) {
  const { data, error } = useQuery({
    queryKey: ['listFirings', cron, tz],
    queryFn: () => call('listFirings', { cron, tz }),
    placeholderData: keepPreviousData,
  });
  return (
    <div className="firings">
      {error ? (
        <Refusal message={error.message} />
      ) : (
        data && (
          <>
            <p className="muted">Next, in {data.tz}:</p>
            <ol aria-label="Next firings">
              {data.times.map((at) => (
                <li key={at}>
                  <time dateTime={at}>{inZone(at, data.tz)}</time>
                </li>
              ))}
            </ol>
          </>
        )
      )}
    </div>
  );
}
