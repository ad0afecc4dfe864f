import type { Command } from 'commander';
import { checkpointPathOf } from '../../ledger/audit/seals/checkpoint.js';
import { type SealOptions, sealFiles } from '../../ledger/audit/seals/seal-files.js';
import { printable } from '../../ledger/safe-text.js';
import {
  DEFAULT_DATA_FOLDER,
  folderOf,
  previousKeyOption,
  sealsFor,
  sealsOption,
  signingKeyOption,
} from '../audit-options.js';
import { Input } from '../input.js';
import type { Terminal } from '../terminal.js';

export function declare(program: Command): Command {
  return program
    .command('seal')
    .description("seal the spans that are not yet sealed, such as those in a collector's files")
    .argument('[paths...]', 'trace files or folders of them; they are never written', [DEFAULT_DATA_FOLDER])
    .addOption(sealsOption())
    .addOption(signingKeyOption())
    .addOption(previousKeyOption());
}

export async function run(
  paths: string[],
  options: SealOptions & { seals?: string },
  terminal: Terminal,
): Promise<number> {
  const input = new Input(paths, terminal);
  await input.sources();
  const folder = sealsFor(paths, options);
  const dataFolder = input.paths.length > 0 ? folderOf(input.paths[0] as string) : folder;
  const { added, already, changed, key } = await sealFiles({ folder, dataFolder }, options, (onSpan, afterRequest) =>
    input.read(onSpan, afterRequest),
  );
  if (changed > 0) terminal.tell('warning', `${changed} span(s) differ from a copy that was sealed before; run verify`);
  const lines = [
    `Sealed:      ${added} new span(s), beside ${already} that were sealed before`,
    `Checkpoint:  ${printable(checkpointPathOf(folder))}`,
    `Public key:  ${key.text}`,
  ];
  await terminal.write(`${lines.join('\n')}\n`);
  return input.status;
}
