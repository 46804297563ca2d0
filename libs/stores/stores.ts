import { EventLog } from './events/event-log';
import type { Home } from './home';
import type { Logger } from './logger';
import { ReceiptStore } from './receipts/receipt-store';
import { RegistryStore } from './registry/registry-store';
import { TraceStore } from './runs/trace-store';
import { Settings } from './settings';
import { Ledger } from './work-items/ledger';

export type Change = 'ledger' | 'log';

/** Opening touches no file. `onChange` lets other processes be woken after a write. */
export function openStores(home: Home, logger: Logger, onChange: (change: Change) => void = () => {}) {
  const log = new EventLog(home.events, logger, () => onChange('log'));
  return {
    home,
    log,
    ledger: new Ledger(home.ledger, log, logger, () => onChange('ledger')),
    registry: new RegistryStore(home.registry),
    traces: new TraceStore(home.traces),
    receipts: new ReceiptStore(home.evidence),
    settings: new Settings(home, logger),
  };
}

export type Stores = ReturnType<typeof openStores>;
