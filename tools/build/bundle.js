import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

/** Each program in dist/ and its source. They share chunks, and what a program imports lazily stays unloaded. */
const programs = {
  turnyard: 'apps/cli/src/main.ts',
  sdk: 'libs/sdk/src/index.ts',
  ledger: 'apps/ledger/src/main.ts',
  'pglite-worker': 'apps/ledger/src/database/pglite-worker.ts',
  'prompt-renderer': 'apps/prompt-renderer/src/main.ts',
  'tool-gateway': 'apps/tool-gateway/src/main.ts',
  'sandbox-scheduler': 'apps/sandbox-scheduler/src/main.ts',
  console: 'apps/console/src/main.ts',
  egress: 'apps/sandbox-scheduler/src/egress/main.ts',
  'workspace-host': 'apps/workspace-host/src/main.ts',
};

const options = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node26',
  logLevel: 'warning',
  // V8 keeps a program's source in memory, and most of the Kubernetes client's is comments. Stack traces keep their names.
  minifyWhitespace: true,
  lineLimit: 200,
  // These two find files of their own beside their code.
  external: ['@electric-sql/pglite', '@vscode/ripgrep', 'pg-native'],
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
};

/** Builds dist/ from the source. */
export default async function bundle() {
  rmSync('dist', { recursive: true, force: true });
  await build({
    ...options,
    entryPoints: programs,
    outdir: 'dist',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
  });
  // The daemon is one file, because it alone is copied into each sandbox.
  await build({ ...options, entryPoints: ['apps/sandbox-daemon/src/main.ts'], outfile: 'dist/sandbox-daemon.mjs' });
  await build({
    entryPoints: ['main.tsx', 'style.css', 'index.html', 'icon.svg'].map((name) => `apps/console/src/page/${name}`),
    outdir: 'dist/console',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    logLevel: 'warning',
  });
  execFileSync(process.execPath, [
    'node_modules/@bufbuild/buf/bin/buf',
    'build',
    '--as-file-descriptor-set',
    '--output',
    'dist/descriptors.binpb',
  ]);
}
