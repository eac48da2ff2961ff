// Writes the plan's JSON Schema, for editors and for clients in other languages.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { planJsonSchema } from '@turnyard/prompt';

const path = 'docs/plan.schema.json';
writeFileSync(path, JSON.stringify(planJsonSchema()));
execFileSync('node_modules/.bin/oxfmt', [path]);
