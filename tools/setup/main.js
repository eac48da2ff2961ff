// Installs what `npm run demo`, `npm start` or `npm test` lacks. It runs before any npm package is there.
import { ensureDependencies } from './dependencies.js';
import { allPackages, ensureSystemPackages } from './system-packages.js';

if (parseInt(process.versions.node) < 26) {
  console.error(`Turnyard needs Node 26 or newer, and this is ${process.version}.`);
  process.exit(1);
}

const isForTests = process.argv[2] === 'test';
if (process.platform === 'linux') ensureSystemPackages(isForTests ? allPackages : ['bubblewrap']);
else if (isForTests) {
  console.error('The tests need Linux: run them in a Linux VM.');
  process.exit(1);
}
ensureDependencies();
