import { growHeapBy, runService } from '@turnyard/service';
import { createLedger, ledgerSettings } from './index';

// Its heap is small, and V8 would hold up its turns with a full collection every few seconds.
growHeapBy(150);
await runService('ledger', ledgerSettings, createLedger);
