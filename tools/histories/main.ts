// Plays generated histories against a controller: npm run tool -- tools/histories/main.ts
import { randomInt } from 'node:crypto';
import { explore, optionsFrom } from './explore.ts';

const options = optionsFrom(process.env, { count: 500, seed: randomInt(2 ** 31) });
const { failures } = await explore(options, console.log);
if (failures.length > 0) console.log(`\nThe shortest of ${failures.length}:\n${failures[0]}`);
process.exitCode = failures.length > 0 ? 1 : 0;
