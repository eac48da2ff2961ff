import { growHeapBy, runService } from '@turnyard/service';
import { createToolGateway, gatewaySettings } from './index';

// Its heap is small, and V8 would hold up its turns with a full collection every few seconds.
growHeapBy(100);
await runService('tool-gateway', gatewaySettings, createToolGateway);
