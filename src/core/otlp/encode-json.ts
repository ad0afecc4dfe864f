import { decodeRequest } from './decode.js';
import { type EncodedSpan, encodeRequest } from './encode.js';

/** About this much is transcoded between two pauses. */
const SLICE_BYTES = 48 * 1024;

/** OTLP JSON is made from the protobuf form, so there is one encoder and one spool format for both protocols. */
export async function encodeJsonRequest(spans: EncodedSpan[], pause?: () => Promise<void>): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (let start = 0, end = 0; start < spans.length; start = end) {
    if (start > 0) await pause?.();
    for (let bytes = 0; end < spans.length && bytes < SLICE_BYTES; end++) bytes += spans[end]?.message.length ?? 0;
    const { resourceSpans } = decodeRequest(encodeRequest(spans.slice(start, end)));
    parts.push(Buffer.from((start > 0 ? ',' : '') + JSON.stringify(resourceSpans).slice(1, -1)));
  }
  return Buffer.concat([Buffer.from('{"resourceSpans":['), ...parts, Buffer.from(']}')]);
}
