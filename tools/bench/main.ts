// Runs the named benchmarks, or all that need no cluster. Each is a file NAME.bench.ts that reports its rows.
import { readdirSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { cleanUp } from '@turnyard/testing';

const all = readdirSync(new URL('.', import.meta.url)).flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !all.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". There are: ${all.join(', ')}.`);

// Or this process, which shares the cores with what it times, would spend much of them on its own garbage.
setFlagsFromString('--heap-growing-percent=600');
setFlagsFromString('--no-allocation-site-pretenuring');

for (const name of asked.length > 0 ? asked : all.filter((each) => each !== 'cluster')) {
  console.log(`\n### ${name}\n\n| what | Turnyard | peer | ratio | target |\n| --- | --- | --- | --- | --- |`);
  try {
    await import(`./${name}.bench.ts`);
  } finally {
    await cleanUp();
  }
}
