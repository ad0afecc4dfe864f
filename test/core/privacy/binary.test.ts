import { expect, test } from 'vitest';
import { createRecorder } from '../../../src/index.js';
import { startTracing, textOf } from '../../support/tracing.js';
import { hashOf } from './helpers.js';

const bytes = Buffer.from(Array.from({ length: 90 }, (_, index) => (index * 37) % 256));
const data = bytes.toString('base64');
const uri = `data:image/png;base64,${data}`;
const [mimeType, mediaType] = ['image/png', 'image/png'];

// From each SDK's type declarations.
const PARTS = {
  'OpenAI Chat image': { type: 'image_url', image_url: { url: uri } },
  'OpenAI Chat audio': { type: 'input_audio', input_audio: { data, format: 'wav' } },
  'OpenAI Chat file': { type: 'file', file: { filename: 'a.pdf', file_data: data } },
  'OpenAI Chat spoken reply': { audio: { id: 'audio_1', data, transcript: 'Hi', expires_at: 1 } },
  'OpenAI Responses image': { type: 'input_image', image_url: uri },
  'OpenAI Responses file': { type: 'input_file', filename: 'a.pdf', file_data: data },
  'OpenAI Responses audio': { type: 'output_audio', data, transcript: 'Hi' },
  'OpenAI Responses generated image': { type: 'image_generation_call', id: 'ig_1', result: data },
  'OpenAI Responses partial image': { partial_image_b64: data },
  'OpenAI Images': { data: [{ b64_json: data }] },
  'OpenAI Agents image': { type: 'input_image', image: data },
  'OpenAI Agents file': { type: 'input_file', file: data },
  'OpenAI Agents audio': { type: 'audio', audio: data, format: 'wav' },
  'OpenAI Agents tool image': { type: 'image', image: { data } },
  'OpenAI Agents tool file': { type: 'file', file: { data, mediaType, filename: 'a.png' } },
  'OpenAI Agents screenshot': { type: 'computer_screenshot', data },
  'OpenAI Agents hosted image': { type: 'hosted_tool_call', name: 'image_generation_call', output: data },
  'Anthropic image': { type: 'image', source: { type: 'base64', media_type: mediaType, data } },
  'Anthropic document in a result': {
    type: 'tool_result',
    content: [{ type: 'document', source: { type: 'base64', media_type: 'application/pdf', data } }],
  },
  'Gemini inline data': { inlineData: { mimeType, data } },
  'Gemini inline data without a type': { inline_data: { data } },
  'Gemini function response': { functionResponse: { name: 'f', parts: [{ inlineData: { mimeType, data } }] } },
  'Gemini image': { image: { imageBytes: data, mimeType } },
  'Gemini video': { video: { videoBytes: data } },
  'Converse image on the wire': { image: { format: 'png', source: { bytes: data } } },
  'Converse document in the SDK': { document: { format: 'pdf', name: 'a', source: { bytes: new Uint8Array(bytes) } } },
  'Converse video in a result': { toolResult: { content: [{ video: { format: 'mp4', source: { bytes: data } } }] } },
  'Converse redacted reasoning': { reasoningContent: { redactedContent: data } },
  'Bedrock agent file': { source: { sourceType: 'BYTE_CONTENT', byteContent: { mediaType, data } } },
  'AI SDK image': { type: 'image', image: data },
  'AI SDK image as bytes': { type: 'image', image: new Uint8Array(bytes) },
  'AI SDK file': { type: 'file', data: bytes, mediaType },
  'AI SDK tagged file': { type: 'file', data: { type: 'data', data }, mediaType },
  'AI SDK tool media': { type: 'content', value: [{ type: 'image-data', data, mediaType }] },
  'AI SDK generated file': { base64Data: data, mediaType },
  'LangChain block': { type: 'video', mimeType: 'video/mp4', data },
  'LangChain older block': { type: 'audio', source_type: 'base64', data },
  'AG-UI part': { type: 'image', source: { type: 'data', value: data, mimeType } },
  'AG-UI older part': { type: 'binary', mimeType, data },
  'MCP image': { type: 'image', data, mimeType },
  'MCP resource': { type: 'resource', resource: { uri: 'file:///a', blob: data } },
  'GenAI blob': { type: 'blob', modality: 'image', content: data },
  'a Buffer in a result': { attachment: bytes },
};

test.each(Object.entries(PARTS))('%s is described wherever it stands', async (_shape, part) => {
  const tracing = startTracing({ captureContent: true });
  const recorder = createRecorder({ framework: 'loop' });
  const messages = [{ role: 'user', content: [part] }];
  recorder.modelCall({ model: 'm', input: messages });
  recorder.modelCall({ model: 'm', output: messages });
  recorder.modelCall({ model: 'm', input: [{ role: 'tool', content: JSON.stringify([part]) }] });
  recorder.toolCall({ name: 't', output: { content: [part] } });
  recorder.toolCall({ name: 't', output: [...Array(50).fill({ a: 1 }), part] });
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.input.messages': JSON.stringify(messages) };
  tracing.provider.getTracer('client').startSpan('chat', { attributes }).end();
  const texts = (await tracing.exported()).map((span) => textOf([span]));
  expect(texts).toEqual(Array(6).fill(expect.stringContaining(hashOf(bytes))));
  expect(texts.join()).not.toContain(data);
});

test.each([
  { type: 'document', source: { type: 'text', media_type: 'text/plain', data: 'Plain' } },
  { type: 'input_file', file: 'file-6F2ksmvXxt4VdoqmHRw6kL' },
  { type: 'image', image: 'https://example.com/a.png' },
  { type: 'file', file: 'src/README' },
  { format: 'json', data: 'abcd', image: 'ubuntu', bytes: '1024', result: data },
  '{ "data": [1, 2],  "id": 12345678901234567891 }',
])('%j is no file, and is recorded as it is', (output) => {
  const { events } = startTracing({ captureContent: true });
  createRecorder({ framework: 'loop' }).toolCall({ name: 't', output });
  expect(events[0].payload.output.result).toEqual(output);
});
