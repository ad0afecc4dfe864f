import type { SpanEdit } from '../../files/edit-spans.js';
import { rewriteFile } from '../../files/rewrite.js';
import type { Notice } from './entries.js';
import type { LiveSeals } from './live-seals.js';
import { RewriteJob } from './rewrite-job.js';

/** An expiry or an erasure under way. */
export interface Removal {
  rewrite(path: string, edit: SpanEdit): ReturnType<typeof rewriteFile>;
  /** Call it once every file is done. */
  finish(): Promise<void>;
}

/**
 * Signs the notice before it first waits. The caller must have ended the record's current file and chosen the files in
 * the same moment, so that they hold exactly what is sealed by then.
 */
export async function beginRemoval(seals: LiveSeals, name: string, notice: Notice | undefined): Promise<Removal> {
  const log = seals.announce(notice);
  if (!log) return { rewrite: rewriteFile, finish: async () => {} };
  const job = new RewriteJob(name, log, (entries) => seals.commit(entries));
  await job.begin();
  return {
    rewrite: (path, edit) => job.rewrite(path, edit),
    async finish() {
      const tenant = notice?.type === 'erasure' && notice.scope === 'tenant' ? notice.tenant : undefined;
      await job.finish(tenant);
      if (tenant) log.names.forget(tenant);
      seals.commit();
      seals.prune();
    },
  };
}
