import type { Runtime, Service } from '@turnyard/service';
import { createAdmission } from './calls/admit';
import { toolDescriber } from './calls/descriptions';
import { createDispatcher } from './calls/dispatch';
import { bindReadingService } from './calls/reading';
import { createScopes } from './calls/scope';
import { bindToolService } from './calls/service';
import { createGate } from './gates/gate';
import { createRunner } from './gates/runner';
import { createMcpRoute } from './mcp/route';
import { createSandboxes } from './sandbox';
import type { GatewaySettings } from './settings';
import { listTools } from './tool-list';
import { createWorkspaces } from './workspaces';

export { gatewaySettings } from './settings';

export async function createToolGateway(runtime: Runtime, settings: GatewaySettings): Promise<Service> {
  const workspaces = createWorkspaces(runtime, settings);
  const sandboxes = createSandboxes(runtime, settings.schedulerAddress, workspaces.locator);
  const gateway = { runtime, maxBytes: settings.resultBytes, ...workspaces.locator };
  const { inward, outward } = listTools(runtime, settings, {
    runCommand: sandboxes.runCommand,
    watchCommand: workspaces.watchCommand,
  });
  const admission = createAdmission([...inward, ...outward], createGate(runtime));
  const dispatcher = createDispatcher(gateway, admission, settings.callLeaseSeconds);
  const scopeOf = createScopes(runtime);
  const describeTools = toolDescriber(runtime, outward);
  const runner = await createRunner(runtime, settings, scopeOf, dispatcher);
  return {
    bindings: [
      bindToolService(scopeOf, dispatcher, describeTools),
      bindReadingService(gateway, dispatcher),
      ...workspaces.bindings,
    ],
    routes: { '/mcp': createMcpRoute(scopeOf, dispatcher, describeTools) },
    async stop() {
      await runner.stop();
      await dispatcher.stop();
      sandboxes.stop();
    },
  };
}
