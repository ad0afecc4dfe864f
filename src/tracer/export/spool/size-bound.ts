import { total } from '../../../core/total.js';
import { byAge, type SpoolFile } from './folder.js';
import type { SegmentList } from './segments.js';

const MAX_MEMORY_ONLY_BYTES = 64 * 1024 * 1024;

/** Chooses and deletes what a full spool gives up: the oldest first. Each trim returns how many spans it dropped. */
export class SizeBound {
  readonly maxBytes: number;
  readonly maxMemoryBytes: number;
  /** Files that are not ours, but count towards the bound. */
  ofOtherOwners: SpoolFile[] = [];
  ofOtherDestinations: SpoolFile[] = [];

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
    this.maxMemoryBytes = Math.min(maxBytes, MAX_MEMORY_ONLY_BYTES);
  }

  trimMemory(segments: SegmentList): number {
    const inMemory = segments.all.filter((segment) => !segment.file);
    let excess = total(inMemory, (segment) => segment.bytes) - this.maxMemoryBytes;
    let dropped = 0;
    for (const segment of inMemory) {
      if (excess <= 0 || segment.sending) continue;
      segments.remove(segment);
      excess -= segment.bytes;
      dropped += segment.count;
    }
    return dropped;
  }

  trimFiles(segments: SegmentList): number {
    const ownFiles = segments.all.flatMap(({ file }) => file ?? []);
    const files = [...this.ofOtherDestinations, ...this.ofOtherOwners, ...ownFiles];
    let excess = total(files, (file) => file.bytes) - this.maxBytes;
    let dropped = 0;
    for (const file of excess > 0 ? files.sort(byAge) : []) {
      const segment = segments.all.find((own) => own.file === file);
      if (segment?.sending) continue;
      // Whoever deletes a file counts it, so that processes sharing the spool count each drop once.
      if (segments.folder?.remove(file)) dropped += segment?.count ?? file.count;
      if (segment) segments.remove(segment);
      this.ofOtherDestinations = this.ofOtherDestinations.filter((other) => other !== file);
      this.ofOtherOwners = this.ofOtherOwners.filter((other) => other !== file);
      excess -= file.bytes;
      if (excess <= 0) break;
    }
    return dropped;
  }
}
