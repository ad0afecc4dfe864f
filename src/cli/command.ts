import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Terminal } from './terminal.js';

/** What each file in commands/ exports. */
export interface CommandModule {
  /** Adds the command, with its arguments and options, to the program. */
  declare(program: Command): Command;
  /** Resolves to the exit status. */
  run(paths: string[], options: never, terminal: Terminal): Promise<number>;
}

export const Status = {
  ok: 0,
  /** `verify` found a mismatch or an invalid span, `report` that calls are missing, or `compare` a worse score. */
  failed: 1,
  /** The command line, or part of the input, could not be used, or there is too little to compare. */
  trouble: 2,
} as const;

export const PATHS_HELP = 'OTLP JSON Lines files (also .gz) or folders of them; none or - reads standard input';
export const ORG_HELP = 'only this tenant; may be repeated';

export const orgDefaultOption = (): Option =>
  new Option('--org-default <id>', "the tenant of other libraries' spans that have none").argParser((id) => {
    if (id.trim() && id.length <= 256) return id;
    throw new InvalidArgumentError('Give an id of 1 to 256 characters.');
  });

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const listed = (text: string): string[] => text.split(',').map((item) => item.trim());
