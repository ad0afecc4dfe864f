import protobuf from 'protobufjs/minimal.js';

const FIELD_1_VARINT = 0x08;
const FIELD_1_BYTES = 0x0a;
const FIELD_2_BYTES = 0x12;

export interface PartialSuccess {
  rejectedSpans: number;
  errorMessage: string;
}

/** An `ExportTraceServiceResponse` in protobuf. */
export function encodeResponse(partial?: PartialSuccess): Uint8Array {
  const writer = protobuf.Writer.create();
  if (!partial) return writer.finish();
  writer.uint32(FIELD_1_BYTES).fork();
  writer.uint32(FIELD_1_VARINT).uint32(partial.rejectedSpans);
  return writer.uint32(FIELD_2_BYTES).string(partial.errorMessage).ldelim().finish();
}

/** A `google.rpc.Status` in protobuf, which is the body of a refusal. */
export function encodeStatus(message: string): Uint8Array {
  return protobuf.Writer.create().uint32(FIELD_2_BYTES).string(message).finish();
}
