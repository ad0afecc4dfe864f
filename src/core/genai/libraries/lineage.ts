import type { AttributeValue } from '@opentelemetry/api';

/** What another library's span takes from the agent spans above it. It holds no span, so it keeps none alive. */
export interface Lineage {
  /** Of the nearest agent span above. */
  readonly spanId: string;
  readonly inAgent: boolean;
  /** Whether the nearest agent span above is a model call, which may be this one as a higher layer sees it. */
  readonly inModel: boolean;
  readonly agentName?: AttributeValue;
  readonly conversationId?: AttributeValue;
  readonly purpose?: AttributeValue;
}
