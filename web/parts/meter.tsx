interface MeterProps {
  label: string;
  /** As it is said, such as "about $1.20". */
  shown: string;
  used: number;
  cap?: number;
  shownCap?: string;
}

/** An amount, and its bar if it has a cap. */
export function Meter({ label, shown, used, cap, shownCap }: MeterProps) {
  const share = cap === undefined ? 0 : Math.min(1, cap > 0 ? used / cap : 1);
  return (
    <div className="meter">
      <div className="meter-words">
        <span>{label}</span>
        <span>
          <strong>{shown}</strong>{' '}
          <span className="muted">
            {cap === undefined ? 'no cap' : `of ${shownCap ?? cap.toLocaleString('en')}`}
          </span>
        </span>
      </div>
      {cap !== undefined && (
        <div className="track" aria-hidden="true">
          <div
            className={share >= 1 ? 'fill bad' : share >= 0.8 ? 'fill warn' : 'fill'}
            style={{ width: `${share * 100}%` }}
          />
        </div>
      )}
    </div>
  );
}
