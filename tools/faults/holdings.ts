import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import pg from 'pg';
import { MAKE_PACKS_DUE } from './target';

/** The processes whose `file` in /proc has something to `pick`, and what that is. */
export function fromProcesses<Found>(file: string, pick: (text: string, pid: number) => Found[]): Found[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return pick(readFileSync(`/proc/${pid}/${file}`, 'utf8'), Number(pid));
    } catch {
      // It is no process, or has ended.
      return [];
    }
  });
}

/** What a workspace-host's volume has in each of its directories. */
export const onVolume = async (list: (directory: string) => string[] | Promise<string[]>) => ({
  slot: await list('slots'),
  'local copy': await list('workspaces'),
  'scratch directory': await list('host/scratch'),
});

/** Of an install on this machine, whose nodes' volumes are in `disks`. */
export async function localHoldings(disks: string, volume: string, store: string, databaseUrl: string) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query(MAKE_PACKS_DUE).finally(() => client.end());
  const mounted = fromProcesses('cmdline', (line) =>
    line.split('\0').filter((word) => word.startsWith(disks) && /\/slots\/[^/]+$/.test(word)),
  );
  return {
    'process of the sandbox': [...new Set(mounted.map((path) => basename(path)))],
    ...(await onVolume((directory) => readdirSync(join(volume, directory)))),
    pack: readdirSync(store, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.pack')),
  };
}
