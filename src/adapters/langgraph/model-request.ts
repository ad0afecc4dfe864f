import type { Serialized } from '@langchain/core/load/serializable';
import { type Fields, fieldsOf, nameOf } from '../../core/genai/formats/fields.js';
import { sellerAt } from '../../core/pricing/sellers.js';
import type { ModelRequest } from '../../tracer/recorder/model-span.js';
import { baseUrlOf, constructorFields, type Metadata } from './compat.js';

/** Which model is asked, of whom, and on which tier. */
export function requestOf(client: Serialized, metadata: Metadata, parameters: Fields): ModelRequest {
  const fields = constructorFields(client);
  const named = nameOf(metadata?.ls_provider);
  const { host, provider } = sellerAt(baseUrlOf(client));
  // Given only a deployment, Azure's client claims a default model that it never asks for.
  const deployment = named === 'azure' ? nameOf(fields.model ?? fields.deployment_name) : undefined;
  return {
    model: deployment ?? nameOf(metadata?.ls_model_name ?? parameters.model ?? parameters.model_name),
    provider: provider ?? (named?.includes('bedrock') ? 'aws_bedrock' : named),
    host,
    settings: {
      temperature: metadata?.ls_temperature,
      max_tokens: metadata?.ls_max_tokens,
      serviceTier: fieldsOf(parameters.serviceTier).type ?? vertexTier(fields),
    },
  };
}

/** Vertex AI is asked for a tier in a header. */
function vertexTier({ custom_headers }: Fields): unknown {
  return Object.entries(fieldsOf(custom_headers)).find(([name]) => /-llm-shared-request-type$/i.test(name))?.[1];
}
