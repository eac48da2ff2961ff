import { readFileSync } from 'node:fs';
import { report } from './measure';

/** A process's resident memory in MB: now, or at its peak. */
export function residentMb(pid: number, when: 'now' | 'peak' = 'now'): number {
  const line = when === 'now' ? /VmRSS:\s*(\d+)/ : /VmHWM:\s*(\d+)/;
  return (Number(line.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
}

export const reportReadyMemory = (service: string, mb: number): void =>
  report({ what: `memory of ${service}, once ready`, unit: 'MB', ours: mb, atMost: 150 });
