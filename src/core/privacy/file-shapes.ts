// Where the providers' and frameworks' parts keep a file.

export type Fields = Record<string, unknown>;

const UNKNOWN_TYPE = 'application/octet-stream';
/** Keys that hold nothing but a file: OpenAI's, Gemini's, Bedrock's and the AI SDK's. */
const FILE_KEY =
  /^(file_data|b64_json|partial_image_b64|(image|video)(B|_b)ytes|redactedContent|base64|(base64|uint8Array)Data)$/;
/** Keys of objects whose `data` is a file, whether or not they state its type. */
const FILE_HOLDER = /^(input_audio|audio|image|inline_?[dD]ata)$/;
const FILE_PART = /^((input|output)_)?(image|audio|video|file|base64|computer_screenshot)$/;
const IMAGE_TOOL = 'image_generation_call';

/** How the keys end that `holdsFile` goes by, and the types that it goes by alone. */
const KEY_END = String.raw`(?:[dD]ata|mage|udio|file|blob|ytes|se64|_b64|_json|edContent|(?:mime|media)_?[tT]ype)\\*"`;
const SIGN = new RegExp(`data:|${KEY_END}|${IMAGE_TOOL}`);
const SIGN_AT_COLON = new RegExp(String.raw`(?<=data|${KEY_END}\s*):|:\s*\\*"(?:blob|${IMAGE_TOOL})`, 'y');

/**
 * Whether text can hold a data URI or a file, which is far quicker to learn than by walking the value. Going from colon
 * to colon takes 0.6 µs on 20 kB of prose, against 33 for `SIGN`, but three times as long where keys are dense.
 */
export function mayHoldBinary(text: string): boolean {
  let colons = 0;
  for (let at = text.indexOf(':'); at >= 0; at = text.indexOf(':', at + 1)) {
    if (++colons > 16 + at / 32) return SIGN.test(text);
    SIGN_AT_COLON.lastIndex = at;
    if (SIGN_AT_COLON.test(text)) return true;
  }
  return false;
}

/** Whether a file would stand under this key. `name` is the key that `holder` itself stands under. */
export function holdsFile(holder: Fields, key: string, name: string): boolean {
  const { type, [key]: value } = holder;
  if (value === undefined || type === 'text') return false;
  const typed = statedType(holder) !== undefined;
  // Without a media type, a file's part may hold its name or id instead.
  const isFilePart = typeof type === 'string' && FILE_PART.test(type) && !isName(value);
  switch (key) {
    case 'data':
      return typed || isFilePart || FILE_HOLDER.test(name);
    case 'image':
    case 'audio':
    case 'file':
      return isFilePart || (typed && key === 'image');
    case 'value':
      return typed && type === 'data';
    case 'blob':
      return typed || holder.uri !== undefined;
    case 'content':
      return type === 'blob';
    case 'bytes':
      return name === 'source';
    case 'result':
    case 'output':
      return (type === IMAGE_TOOL || holder.name === IMAGE_TOOL) && !isName(value);
    default:
      return FILE_KEY.test(key);
  }
}

function isName(value: unknown): boolean {
  return typeof value === 'string' && value.length < 64 && !value.endsWith('=') && !value.startsWith('data:');
}

function statedType(holder: Fields): string | undefined {
  const type = holder.media_type ?? holder.mime_type ?? holder.mimeType ?? holder.mediaType;
  return typeof type === 'string' ? type : undefined;
}

export function mediaTypeOf(holder: Fields, key: string): string {
  const { format, output_format: imageFormat = 'png' } = holder;
  if (key === 'result' || key === 'output') return `image/${typeof imageFormat === 'string' ? imageFormat : 'png'}`;
  return statedType(holder) ?? (typeof format === 'string' ? `audio/${format}` : UNKNOWN_TYPE);
}
