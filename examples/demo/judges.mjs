import OpenAI from 'openai';
import { llmJudge } from 'spanledger/evals';

/** Stands in for the judge's model. */
async function scriptedFetch(_url, { body }) {
  const { model, messages } = JSON.parse(body);
  const verdict = messages[1].content.includes('refunded')
    ? { reasoning: 'It refunds the duplicate and says when, but does not apologise.', score: 0.8 }
    : { reasoning: 'It answers the question with specific details.', score: 0.95 };
  const choices = [{ message: { role: 'assistant', content: JSON.stringify(verdict) } }];
  return Response.json({
    id: crypto.randomUUID(),
    model,
    choices,
    usage: { prompt_tokens: 210, completion_tokens: 24 },
  });
}

export function helpfulJudge({ baseURL, apiKey = 'unused', model = 'gpt-4o-mini' } = {}) {
  const endpoint = baseURL ? { baseURL } : { baseURL: 'https://api.openai.com/v1', fetch: scriptedFetch };
  const rubric = "The output solves the customer's problem, specifically and politely.";
  return llmJudge({ key: 'helpful', rubric, model, client: new OpenAI({ ...endpoint, apiKey }) });
}

/** A judge needs no model: this one scores 1 up to 90 characters, and less beyond. */
export const brief = {
  key: 'brief',
  evaluate: async ({ output }) => ({ score: Math.min(1, Math.round(9000 / output.length) / 100) }),
};
