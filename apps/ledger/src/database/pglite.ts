import { once } from 'node:events';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { Worker } from 'node:worker_threads';
import { builtFile, lockDirectory } from '@turnyard/service';
import type { Pool, PoolClient, PoolConfig } from 'pg';
import type { Lender } from './pipelined';

/** The first byte of the protocol's goodbye. */
const TERMINATE = 'X'.charCodeAt(0);

/** What `pg` takes for a socket. `pg` writes whole protocol messages, which is what PGlite needs. */
function socketTo(worker: Worker): Duplex {
  const socket = new Duplex({
    read() {},
    writev(writes, done) {
      const bytes = new Uint8Array(Buffer.concat(writes.map(({ chunk }) => chunk as Buffer)));
      if (bytes[0] === TERMINATE) socket.destroy();
      else worker.postMessage(bytes, [bytes.buffer]);
      done();
    },
  });
  const receive = (bytes: Uint8Array) => socket.push(bytes);
  worker.on('message', receive);
  socket.on('close', () => worker.off('message', receive));
  return Object.assign(socket, {
    setNoDelay() {},
    ref() {},
    unref() {},
    connect: () => process.nextTick(() => socket.emit('connect')),
  });
}

/** Opens PGlite in `directory` for the same driver that PostgreSQL gets. PGlite has no lock, and one session. */
export async function openPglite(directory: string): Promise<{ config: PoolConfig; close(): Promise<void> }> {
  const unlock = lockDirectory(directory);
  const worker = new Worker(builtFile('pglite-worker.js'), { workerData: join(directory, 'pglite'), execArgv: [] });
  await once(worker, 'message');
  return {
    config: {
      stream: () => socketTo(worker),
      max: 1,
      idleTimeoutMillis: 0,
      user: 'postgres',
      database: 'postgres',
      ssl: false,
    },
    async close() {
      worker.postMessage('close');
      await once(worker, 'exit');
      unlock();
    },
  };
}

/** Gives pools that take turns with the one session. Each has it with its own `settings`, as NAME=VALUE. */
export function shareSession(pool: Pool): (settings: string[]) => Lender {
  const current = new WeakMap<PoolClient, string[]>();
  return (settings) => ({
    options: pool.options,
    end: () => pool.end(),
    async connect() {
      const client = await pool.connect();
      if (current.get(client) === settings) return client;
      try {
        await client.query(settings.map((setting) => `set ${setting};`).join(''));
      } catch (error) {
        client.release();
        throw error;
      }
      current.set(client, settings);
      return client;
    },
  });
}
