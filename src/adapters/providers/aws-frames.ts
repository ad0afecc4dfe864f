// A frame is its length, its headers' length, a checksum, the headers, a JSON payload and another checksum.
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
const MAX_FRAME_BYTES = 32 * 1024 * 1024;
/** A header's name, then three bytes for its value's type and length. The next header's length is no letter. */
const FRAME_TYPE = /:(event|exception)-type.{3}([A-Za-z]+)/s;

/** Splits Bedrock's binary event stream, and gives each event as the format's reader takes it. Checksums are the client's to check. */
export function awsFrames(onEvent: (event: unknown) => void): (piece: Uint8Array) => void {
  let pending = Buffer.alloc(0);
  return (piece) => {
    pending = Buffer.concat([pending, piece]);
    while (pending.length >= PRELUDE_BYTES) {
      const length = pending.readUInt32BE(0);
      if (length < PRELUDE_BYTES || length > MAX_FRAME_BYTES) throw new RangeError('This is no AWS event stream');
      if (pending.length < length) return;
      const payloadStart = PRELUDE_BYTES + pending.readUInt32BE(4);
      const [, kind, name = ''] = FRAME_TYPE.exec(pending.toString('latin1', PRELUDE_BYTES, payloadStart)) ?? [];
      const payload = JSON.parse(pending.toString('utf8', payloadStart, length - CHECKSUM_BYTES));
      pending = pending.subarray(length);
      if (kind !== 'event') continue;
      onEvent(name === 'chunk' ? JSON.parse(Buffer.from(payload.bytes, 'base64').toString()) : { [name]: payload });
    }
  };
}
