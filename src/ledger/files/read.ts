import type { OtlpSpan } from '../../core/otlp/read-json.js';
import type { Document } from './documents.js';
import { documentsIn, type Selection } from './file-forms.js';
import { toOtlp } from './formats/convert.js';
import { readRequest } from './request.js';

const MAX_BAD_LINES = 1000;

export interface FileProblem {
  /** Starts with the file and the line. */
  message: string;
  position?: number;
  /** A torn request is only a warning: its writer never acknowledged it, or is still at work. */
  torn?: boolean;
  /** The rest of the file was not read. */
  fatal?: boolean;
}

interface FileRequest {
  spans: OtlpSpan[];
  /** The file and the line. */
  where: string;
  /** What `only` takes to read it again. */
  position: number;
  /** What `from` takes to read on after it. Absent if the file can be read only from its start. */
  end?: number;
}

interface ReadOptions extends Selection {
  onProblem(problem: FileProblem): void;
}

/** Streams the requests of a trace file in any format. What cannot be read goes to `onProblem`. */
export async function* readRequests(path: string, options: ReadOptions): AsyncGenerator<FileRequest> {
  const { onProblem, from } = options;
  let badLines = 0;
  try {
    for await (const document of documentsIn(path, options)) {
      const { position, end } = document;
      const where = from ? `${path}, byte ${position}` : `${path}:${document.number}`;
      const { spans, fault } = spansOf(document);
      if (fault) onProblem({ message: `${where}: ${fault}`, position, torn: 'torn' in document && document.torn });
      if (spans.length > 0) {
        badLines = 0;
        yield { spans, where, position, end };
      } else if (fault && ++badLines >= MAX_BAD_LINES) {
        throw new Error(`gave up after ${MAX_BAD_LINES} bad lines in a row; is this a trace file?`);
      }
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    onProblem({
      message: `${path}: ${code?.startsWith('Z_') ? `damaged gzip data: ${message}` : message}`,
      fatal: true,
    });
  }
}

function spansOf(document: Document): { spans: OtlpSpan[]; fault?: string } {
  if (document.fault !== undefined) return { spans: [], fault: document.fault };
  try {
    const { request, unread } = toOtlp(document.json);
    const { spans, malformed } = readRequest(request);
    const skipped = malformed[0] && `${malformed.length} malformed span(s) skipped: ${malformed[0]}`;
    return { spans, fault: unread?.message ?? skipped };
  } catch (error) {
    return { spans: [], fault: (error as Error).message };
  }
}
