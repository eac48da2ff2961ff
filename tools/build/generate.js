// Rewrites every generated file from its source. CI fails if that changes anything.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

const run = (program, ...args) => execFileSync(`node_modules/.bin/${program}`, args, { stdio: 'inherit' });

run('buf', 'generate');
// Only our options extend it, and no code needs it.
rmSync('libs/proto/src/gen/google/protobuf/descriptor.ts');
// Files' content streams through each hop and is never kept, so it is decoded as a view of its message and not a copy.
const workspaces = 'libs/proto/src/gen/turnyard/gateway/v1/workspaces.ts';
const asView = `const { buffer, byteOffset, length } = reader.bytes();
            message.$1 = Buffer.from(buffer, byteOffset, length);`;
const copied = /message\.(content|tar) = Buffer\.from\(reader\.bytes\(\)\);/g;
const generated = readFileSync(workspaces, 'utf8');
if (generated.search(copied) < 0) throw new Error(`ts-proto decodes bytes in a new way. See ${workspaces}.`);
writeFileSync(workspaces, generated.replace(copied, asView));
for (const name of readdirSync('tools/generate')) run('tsx', `tools/generate/${name}`);
