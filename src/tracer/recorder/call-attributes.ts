// The attributes that a call's bill depends on.
import type { AttributeValue } from '@opentelemetry/api';
import { GenAi, SERVER_ADDRESS, Spanledger } from '../../core/events/attributes.js';
import { writeBilling } from '../../core/genai/billing.js';
import { fieldsOf, nameOf } from '../../core/genai/formats/fields.js';
import type { Reply } from '../../core/genai/formats/format.js';
import { providerOfModel } from '../../core/genai/provider.js';
import { providerOfHost } from '../../core/pricing/sellers.js';

export type SetAttribute = (key: string, value: AttributeValue | undefined) => void;

export interface Seller {
  /** Whose client or API it is, as far as the framework knows. A known `host` outranks it. */
  provider?: string;
  /** The host that was called, without port or path. A call to an unknown one has no list price. */
  host?: string;
  /** The provider as the application itself names it. It outranks the host. */
  seller?: string;
}

export function askedTier(settings: object | undefined): string | undefined {
  const fields = fieldsOf(settings);
  return nameOf(fields.service_tier ?? fields.serviceTier);
}

export function writeSeller(
  { provider, host, seller, model }: Seller & { model?: string },
  defaultProvider: string | undefined,
  set: SetAttribute,
): void {
  const named = seller ?? (host && providerOfHost(host)) ?? provider ?? providerOfModel(model) ?? defaultProvider;
  set(GenAi.provider, named === 'aws_bedrock' ? 'aws.bedrock' : named);
  set(SERVER_ADDRESS, host);
  set(Spanledger.seller, seller);
}

/** All of a reply but its messages. */
export function writeReply(reply: Reply & { firstChunkMillis?: number }, set: SetAttribute): void {
  const { firstChunkMillis } = reply;
  set(GenAi.responseModel, reply.model);
  set(GenAi.responseId, reply.id);
  set(GenAi.finishReasons, reply.finishReasons as string[] | undefined);
  if (Number.isFinite(firstChunkMillis)) set(GenAi.timeToFirstChunk, (firstChunkMillis as number) / 1000);
  writeBilling(reply, set);
}
