import { afterEach, test, vi } from 'vitest';
import { httpReply } from '../../support/replies.js';
import { startTracing } from '../../support/tracing.js';
import { expectRightCosts, usageRows } from '../../support/usages.js';
import { callClient, ROUTES } from './clients.js';

afterEach(() => vi.unstubAllGlobals());

const has = (details, modality) => details?.some((detail) => detail.modality === modality);

/** What must have been sent and answered for a call to have these counts. */
function exchangeOf(row, route) {
  const { usage } = row;
  const content = [{ type: 'text', text: 'Hi' }];
  const options = {};
  if (usage.prompt_tokens_details?.audio_tokens)
    content.push({ type: 'input_audio', input_audio: { data: 'AAAA', format: 'wav' } });
  if (has(usage.promptTokensDetails, 'AUDIO')) {
    content.push({
      type: 'media',
      mimeType: has(usage.promptTokensDetails, 'VIDEO') ? 'video/mp4' : 'audio/wav',
      data: 'AAAA',
    });
  }
  if (usage.toolUsePromptTokenCount) options.tools = [{ codeExecution: {} }];
  if (usage.server_tool_use?.web_search_requests) options.tools = [{ type: 'web_search_20250305', name: 'web_search' }];
  const turns = usage.iterations?.map(({ type }) => type) ?? [];
  const fields = {};
  if (turns.includes('advisor_message'))
    fields.invocationKwargs = { tools: [{ type: 'advisor_20260301', name: 'advisor' }] };
  if (turns.includes('compaction')) fields.contextManagement = { edits: [{ type: 'compact_20260112' }] };
  const image = '"inlineData":{"mimeType":"image/png","data":"AAAA"}';
  const withImage = () => {
    const { body, headers } = httpReply(row, { stream: route !== 'whole' });
    const edit = new TransformStream({
      transform: (text, out) => out.enqueue(text.replace(/"text":"(Hello)? there\."/, image)),
    });
    return new Response(
      body.pipeThrough(new TextDecoderStream()).pipeThrough(edit).pipeThrough(new TextEncoderStream()),
      { headers },
    );
  };
  return {
    input: [{ role: 'user', content }],
    options,
    fields,
    reply: has(usage.candidatesTokensDetails, 'IMAGE') ? withImage : undefined,
  };
}

test.skipIf(usageRows.length === 0).each(Object.keys(ROUTES))(
  'real usage blocks get no wrong figure, and most get one (%s)',
  async (route) => {
    const { events } = startTracing();
    const results = [];
    for (const row of usageRows) {
      await callClient(row, route, exchangeOf(row, route));
      const cost = events.splice(0).find(({ event_type }) => event_type === 'cost.record');
      results.push([row, cost?.payload.cost.api_cost_usd]);
    }
    console.log(route, expectRightCosts(results, 0.8));
  },
  300_000,
);
