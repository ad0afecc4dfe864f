import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { printable } from '../ledger/safe-text.js';
import { type CommandModule, Status } from './command.js';
import { type Streams, Terminal } from './terminal.js';

/** Only the one that is named is loaded, which takes a third off the time to start. */
const COMMANDS = new Map<string | undefined, () => Promise<CommandModule>>([
  ['serve', () => import('./commands/serve.js')],
  ['events', () => import('./commands/events.js')],
  ['report', () => import('./commands/report.js')],
  ['compare', () => import('./commands/compare.js')],
  ['sql', () => import('./commands/sql.js')],
  ['verify', () => import('./commands/verify.js')],
  ['spool', () => import('./commands/spool.js')],
  ['seal', () => import('./commands/seal.js')],
  ['statement', () => import('./commands/statement.js')],
  ['erase', () => import('./commands/erase.js')],
]);

const EXAMPLES = `
Examples:
  spanledger serve
  spanledger events .spanledger --type agent.handoff
  spanledger report .spanledger --by org,model --from 2026-03-01 --to 2026-03-31
  spanledger compare --label experiment old-prompt new-prompt .spanledger
  spanledger sql "select model, sum(cost_usd) from calls group by model" .spanledger
  spanledger verify .spanledger
  spanledger statement --org acme --from 2026-03-01 --to 2026-03-31 --out acme-march

Exit status: 0 done; 1 verify found a fault, report found calls missing, or compare found a worse score;
2 bad arguments, unreadable input, or too little to compare.`;

/** Runs one command line, and resolves to its exit status. */
export async function run(args: string[], streams: Streams): Promise<number> {
  const terminal = new Terminal(streams);
  let status: number = Status.ok;
  const program = new Command('spanledger')
    .description('See, total and audit agent runs.')
    .version(JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version)
    .addHelpText('after', EXAMPLES)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => streams.stdout.write(text),
      writeErr: (text) => streams.stderr.write(text),
      outputError: (text, write) => write(text.split('\n').map(printable).join('\n')),
    });

  const named = COMMANDS.get(args[0]);
  for (const load of named ? [named] : COMMANDS.values()) {
    const command = await load();
    command.declare(program).action(async (paths, options) => {
      status = await command.run(paths, options as never, terminal);
    });
  }

  try {
    await program.parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? Status.ok : Status.trouble;
    terminal.tell('error', (error as Error).message);
    return Status.trouble;
  } finally {
    terminal.endProgress();
  }
}
