import { existsSync, readdirSync } from 'node:fs';
import { eventually, scratch } from '@turnyard/testing';
import * as fc from 'fast-check';
import { launch, SHUT_OUT } from './launcher';

const never = new AbortController().signal;

async function run(argv, options = {}) {
  const pieces = [];
  for await (const piece of launch(argv, { cwd: '/', signal: never, ...options })) pieces.push(piece);
  return { ...pieces.pop(), stdout: Buffer.from(pieces.join(''), 'latin1').toString() };
}

it('passes any text as it is, and runs none of it', async () => {
  const cwd = scratch();
  const syntax = fc.constantFrom("'", '"', '\\', '\n', '`', '$(', ')', ';', '>made', '#', '*', '%s', '\x81', '\x01');
  const text = fc
    .string({ unit: fc.oneof(syntax, fc.string({ unit: 'binary' })) })
    .filter((each) => !each.includes('\0'));
  const property = fc.property(fc.array(text, { minLength: 1 }), async (args) => {
    const stdout = args.map((each) => `${each}\0`).join('');
    expect(await run(['/usr/bin/printf', '%s\\0', ...args], { cwd })).toEqual({ status: 0, stderr: '', stdout });
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(readdirSync(cwd)).toEqual([]);
  await expect(run(['/bin/echo', 'a\0b'])).rejects.toThrow('NUL');
});

it('tells how a program ended, and that its directory was shut', async () => {
  expect(await run(['/bin/sh', '-c', 'echo é >&2; kill -9 $$'])).toEqual({ status: 137, stderr: 'é', stdout: '' });
  expect(await run(['/bin/true'], { cwd: '/none' })).toMatchObject({ status: SHUT_OUT });
});

it('ends a program whose reader has had enough, and the next gets none of its output', async () => {
  const parent = ['/bin/sh', '-c', 'echo $PPID'];
  const before = await run(parent);
  for await (const piece of launch(['/usr/bin/yes'], { cwd: '/', signal: never })) if (piece) break;
  expect(await run(parent)).toEqual(before);
});

it('ends a program that is cancelled, and outlives a shell that is killed', async () => {
  const abort = new AbortController();
  const argv = ['/bin/sh', '-c', 'printf "%-100s" $$; exec sleep 100'];
  const pieces = launch(argv, { cwd: '/', signal: abort.signal });
  const pid = Number((await pieces.next()).value);
  expect(existsSync(`/proc/${pid}/exe`)).toBe(true);
  abort.abort(new Error('enough'));
  await expect(pieces.next()).rejects.toThrow('enough');
  await eventually(() => expect(existsSync(`/proc/${pid}/exe`)).toBe(false));

  await expect(run(['/bin/sh', '-c', 'kill -9 $PPID'])).rejects.toThrow('has gone');
  expect((await run(['/bin/echo', 'again'])).stdout).toBe('again\n');
});
