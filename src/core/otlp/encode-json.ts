import { decodeRequest } from './decode.js';
import { type EncodedSpan, encodeRequest } from './encode.js';

/** Transcoded between two pauses. */
const SLICE_BYTES = 48 * 1024;

/** Cuts spans into consecutive lists of at most `maxBytes`. A larger span stands alone. */
function sliceByBytes(spans: EncodedSpan[], maxBytes: number): EncodedSpan[][] {
  const slices: EncodedSpan[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const span of spans) {
    bytes += span.message.length;
    if (bytes <= maxBytes) slices.at(-1)?.push(span);
    else {
      slices.push([span]);
      bytes = span.message.length;
    }
  }
  return slices;
}

/** OTLP JSON is made from the protobuf form, so there is one encoder and one spool format for both protocols. */
export async function encodeJsonRequest(spans: EncodedSpan[], pause?: () => Promise<void>): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (const slice of sliceByBytes(spans, SLICE_BYTES)) {
    if (parts.length > 0) await pause?.();
    const items = JSON.stringify(decodeRequest(encodeRequest(slice)).resourceSpans).slice(1, -1);
    parts.push(Buffer.from(parts.length > 0 ? `,${items}` : items));
  }
  return Buffer.concat([Buffer.from('{"resourceSpans":['), ...parts, Buffer.from(']}')]);
}
