import type { Usage as ReportedUsage } from '@aws-sdk/client-bedrock-agent-runtime';
import type { Billing } from '../../core/genai/billing.js';
import { formatOfReply } from '../../core/genai/formats/detect.js';
import { type Fields, fieldsOf, parseBody } from '../../core/genai/formats/fields.js';
import { formatOfBody, invokeModel } from '../../core/genai/formats/invoke-model.js';
import { type Message, textMessage } from '../../core/genai/messages.js';
import { parseArguments } from '../../core/genai/parts.js';

// The service passes on each model's own format: Anthropic's messages, Converse, or plain text.

const CACHE_COUNT = /"cache\w+":\s*[1-9]/;

export function promptMessages(text: string | undefined): readonly Message[] | undefined {
  if (text === undefined) return undefined;
  const { input } = invokeModel.readRequest(parsed(text), true);
  return input?.length ? input : [textMessage('user', text)];
}

export function replyMessages(text: string | undefined): readonly Message[] | undefined {
  if (text === undefined) return undefined;
  const reply = parsed(text);
  const output = formatOfBody(reply)?.readReply(reply, true).output;
  return output ?? [textMessage('assistant', text)];
}

/** The service's count has no field for cached tokens. The model's own reply has. */
export function billingOf(reported: ReportedUsage | undefined, replyText: string | undefined): Billing {
  const reply = reported && replyText && CACHE_COUNT.test(replyText) ? parseBody(replyText) : undefined;
  const billing = formatOfReply(reply)?.readUsage(reply?.usage);
  if (billing?.usage?.inputTokens === undefined) return { usage: reported };
  return { ...billing, usage: { ...billing.usage, outputTokens: reported?.outputTokens } };
}

function parsed(text: string): Fields {
  return fieldsOf(text.startsWith('{') ? parseArguments(text) : undefined);
}
