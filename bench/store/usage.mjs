// Loaded into the measured command, to say what it has used: when asked, and as it ends.
import { writeSync } from 'node:fs';

const tell = () => writeSync(3, `${JSON.stringify(process.resourceUsage())}\n`);
process.on('exit', tell).on('SIGUSR2', tell);
