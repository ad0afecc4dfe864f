import { open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { editSpans, type RequestJson, type SpanEdit } from './edit-spans.js';
import { documentsIn } from './file-forms.js';
import { packMember } from './members.js';

/** The files that `serve` has written, in this release or an earlier one. No others are ever changed. */
export const isRecordFile = (path: string): boolean =>
  /^traces-\d+T\d+Z-[0-9a-f]{6}\.jsonl(\.gz)?$/.test(basename(path));

/**
 * Edits every span of a file that nobody is appending to. A kill leaves either the old file or the new one, and a
 * file without spans is removed. Parts that cannot be read may hold anything, so they are left out and counted.
 */
export async function rewriteFile(
  path: string,
  edit: SpanEdit,
  beforeReplace?: () => void,
): Promise<{ changed: boolean; unreadable: number }> {
  // Hidden from readers, and replaced by the next rewrite if a kill leaves it.
  const draftPath = join(dirname(path), '.rewrite');
  const draft = await open(draftPath, 'w', 0o600);
  const result = { changed: false, unreadable: 0 };
  let isEmpty = true;
  try {
    for await (const document of documentsIn(path, {})) {
      if (document.fault !== undefined) {
        result.changed = true;
        if (!document.torn) result.unreadable++;
        continue;
      }
      const request = document.json as RequestJson;
      const changed = editSpans(request, edit);
      result.changed ||= changed;
      if (!request.resourceSpans?.length) continue;
      const line = changed ? Buffer.from(`${JSON.stringify(request)}\n`) : document.bytes;
      await draft.appendFile(path.endsWith('.gz') ? packMember(line) : line);
      isEmpty = false;
    }
    await draft.sync();
    if (!result.changed) return result;
    beforeReplace?.();
    await (isEmpty ? rm(path) : rename(draftPath, path));
    return result;
  } finally {
    await draft.close();
    await rm(draftPath, { force: true });
  }
}
