import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { lockFolder } from '../../store/lock.js';
import { makeSealsFolder } from './checkpoint.js';
import { type KeyOptions, readOrMakeSigner } from './key-file.js';
import { LogWriter } from './log-writer.js';
import { Pending } from './pending.js';
import { dayNumberOf, SealedDays } from './sealed-days.js';
import type { Verifier } from './signed-note.js';

export interface SealOptions extends KeyOptions {
  /** The key that signed until now, if that was another. */
  previousKey?: Verifier;
}

export interface Sealed {
  added: number;
  already: number;
  /** Of the added ones, those of which another copy was sealed before. */
  changed: number;
  key: Verifier;
}

/** Seals the spans that `read` gives and that are not yet sealed. */
export async function sealFiles(
  { folder, dataFolder }: { folder: string; dataFolder: string },
  options: SealOptions,
  read: (onSpan: (span: OtlpSpan) => void, afterRequest: () => Promise<boolean>) => Promise<void>,
): Promise<Sealed> {
  const signer = readOrMakeSigner(options, dataFolder);
  const unlock = await lockFolder(makeSealsFolder(folder), 'spanledger serve or another seal is sealing these files');
  try {
    const log = new LogWriter(folder, signer, options.previousKey);
    if (log.isNew) log.mark(undefined);
    await log.load(log.resumeAt);
    const days = new SealedDays(folder);
    await log.read((logged) => days.add(logged));

    const sealed = { added: 0, already: 0, changed: 0, key: signer.verifier };
    let pending = new Pending();
    function onSpan(span: OtlpSpan): void {
      let fits = false;
      const hasSlot = days.slotsOf(dayNumberOf(span)).match(span, () => {
        fits = true;
        return false;
      });
      sealed[fits ? 'already' : 'added']++;
      if (fits) return;
      if (hasSlot) sealed.changed++;
      pending.add(span);
    }
    await read(onSpan, async () => {
      if (pending.isFull) {
        log.commit(pending.batches(log.names), log.resumeAt);
        pending = new Pending();
      }
      return true;
    });
    log.commit(pending.batches(log.names), undefined);
    return sealed;
  } finally {
    unlock();
  }
}
