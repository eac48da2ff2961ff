import type { Turnyard } from '@turnyard/sdk';
import type { Mailbox } from './mailbox';

/** An install that agents work on while its parts are killed. */
export interface Target extends Record<'ledger' | 'gateway' | 'renderer' | 'scheduler', Turnyard> {
  mailbox: Mailbox;
  victims: readonly string[];
  /** Resolves once the victim is on its way back. */
  kill(victim: string, downMs: number): Promise<void>;
  /** What is on its nodes and in its store, by kind. */
  holdings(): Promise<Record<string, string[]>>;
  /** All that its processes have printed. */
  output(): string;
}

/** A pack that was being uploaded or deleted at a crash is looked at again within a day. This lets that day pass. */
export const MAKE_PACKS_DUE = 'update packs set check_at = now() where check_at > now()';

/** What is left once every workspace has been deleted. Only the spare sandboxes may be. */
export async function findLeaks({ gateway, scheduler, holdings }: Target): Promise<string[]> {
  const sandboxes = await scheduler.sandboxes.list();
  const spare = sandboxes.filter(({ workspace }) => !workspace).map(({ id }) => id);
  const left = {
    workspace: (await gateway.workspaces.list()).map(({ name }) => name),
    sandbox: sandboxes.map(({ id }) => id),
    ...(await holdings()),
  };
  return Object.entries(left).flatMap(([kind, names]) =>
    names.filter((name) => !spare.includes(name)).map((name) => `The ${kind} ${name} is left over.`),
  );
}
