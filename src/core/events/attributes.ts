/** Local copies, as the conventions' package advises for its incubating keys. A test pins them to it. */
export const GenAi = {
  operation: 'gen_ai.operation.name',
  provider: 'gen_ai.provider.name',
  conversationId: 'gen_ai.conversation.id',
  agentId: 'gen_ai.agent.id',
  agentName: 'gen_ai.agent.name',
  requestModel: 'gen_ai.request.model',
  responseModel: 'gen_ai.response.model',
  responseId: 'gen_ai.response.id',
  finishReasons: 'gen_ai.response.finish_reasons',
  timeToFirstChunk: 'gen_ai.response.time_to_first_chunk',
  inputTokens: 'gen_ai.usage.input_tokens',
  outputTokens: 'gen_ai.usage.output_tokens',
  cachedTokens: 'gen_ai.usage.cache_read.input_tokens',
  cacheWriteTokens: 'gen_ai.usage.cache_creation.input_tokens',
  reasoningTokens: 'gen_ai.usage.reasoning.output_tokens',
  inputMessages: 'gen_ai.input.messages',
  outputMessages: 'gen_ai.output.messages',
  systemInstructions: 'gen_ai.system_instructions',
  toolName: 'gen_ai.tool.name',
  toolType: 'gen_ai.tool.type',
  toolCallId: 'gen_ai.tool.call.id',
  toolArguments: 'gen_ai.tool.call.arguments',
  toolResult: 'gen_ai.tool.call.result',
  evaluationName: 'gen_ai.evaluation.name',
  evaluationScore: 'gen_ai.evaluation.score.value',
  evaluationExplanation: 'gen_ai.evaluation.explanation',
} as const;

/** Users store these: a released key keeps its name and meaning. */
export const Spanledger = {
  orgId: 'spanledger.org_id',
  /** On a resource: the tenant of its raw spans that get none otherwise. `serve --org-default` sets it. */
  defaultOrgId: 'spanledger.default_org_id',
  /** On a resource: the tenant whose token sent its spans. `serve --tokens` sets it. */
  senderOrgId: 'spanledger.sender_org_id',
  kind: 'spanledger.kind',
  eventTypes: 'spanledger.event_types',
  costUsd: 'spanledger.cost_usd',
  priceTable: 'spanledger.price_table',
  priceRates: 'spanledger.price_rates',
  costBasis: 'spanledger.cost_basis',
  unpricedReason: 'spanledger.unpriced_reason',
  estimateUsd: 'spanledger.estimate_usd',
  chargeUsd: 'spanledger.charge_usd',
  seller: 'spanledger.seller',
  serviceTier: 'spanledger.service_tier',
  requestTier: 'spanledger.request.service_tier',
  region: 'spanledger.region',
  sideCalls: 'spanledger.usage.side_calls',
  usageGap: 'spanledger.usage.gap',
  duplicateOf: 'spanledger.duplicate_of',
  callWriter: 'spanledger.call.writer',
  callNumber: 'spanledger.call.number',
  callFirst: 'spanledger.call.first',
  callLast: 'spanledger.call.last',
  lateEndOf: 'spanledger.late_end_of',
  totalOf: 'spanledger.total_of',
  standby: 'spanledger.standby',
  enclosingSpanId: 'spanledger.enclosing_span_id',
  invalid: 'spanledger.invalid',
  contentDropped: 'spanledger.content_dropped',
  framework: 'spanledger.framework',
  runStatus: 'spanledger.run_status',
  purpose: 'spanledger.purpose',
  subtype: 'spanledger.subtype',
  input: 'spanledger.input',
  output: 'spanledger.output',
  payload: 'spanledger.payload',
  sourceTraceId: 'spanledger.source.trace_id',
  sourceSpanId: 'spanledger.source.span_id',
  sourceRunId: 'spanledger.source.run_id',
  sourceEnableTrace: 'spanledger.source.enable_trace',
  sourceEvents: 'spanledger.source.events',
  sourceFailureCode: 'spanledger.source.failure_code',
  toolGroup: 'spanledger.tool.group',
  toolIntegration: 'spanledger.tool.integration',
  handoffFrom: 'spanledger.handoff.from',
  handoffTo: 'spanledger.handoff.to',
  handoffHash: 'spanledger.handoff.context_hash',
  handoffRouteHash: 'spanledger.handoff.route_hash',
  handoffBasis: 'spanledger.handoff.hash_basis',
  handoffPrivacy: 'spanledger.handoff.privacy_level',
  handoffContext: 'spanledger.handoff.context',
  handoffReason: 'spanledger.handoff.reason',
  hashForm: 'spanledger.hash_form',
  hashPartial: 'spanledger.hash_partial',
  guardrailName: 'spanledger.guardrail.name',
  guardrailPolicies: 'spanledger.guardrail.policy_types',
  guardrailStage: 'spanledger.guardrail.stage',
  budgetUnit: 'spanledger.budget.unit',
  budgetLimit: 'spanledger.budget.limit',
  budgetSpent: 'spanledger.budget.spent',
  stateType: 'spanledger.state.type',
  stateBefore: 'spanledger.state.before_hash',
  stateAfter: 'spanledger.state.after_hash',
  stateTag: 'spanledger.state.tag',
  statePatch: 'spanledger.state.patch',
  statePatchAltered: 'spanledger.state.patch_altered',
  stateUnwritten: 'spanledger.state.unwritten',
  stateScope: 'spanledger.state.scope',
  evaluationNode: 'spanledger.evaluation.node_key',
} as const;

/** A label's attribute is this and its key. */
export const LABEL_PREFIX = 'spanledger.label.';
/** The conventions' key for the label `user`. */
export const USER_ID = 'user.id';

export const ERROR_TYPE = 'error.type';
export const SERVER_ADDRESS = 'server.address';

/** The attributes that hold content, each with the `field` that `redact` is told. */
export const CONTENT_FIELDS: ReadonlyMap<string, string> = new Map([
  [GenAi.inputMessages, 'input_messages'],
  [GenAi.outputMessages, 'output_messages'],
  [GenAi.systemInstructions, 'instructions'],
  [GenAi.toolArguments, 'tool_arguments'],
  [GenAi.toolResult, 'tool_result'],
  [GenAi.evaluationExplanation, 'reasoning'],
  [Spanledger.input, 'input'],
  [Spanledger.output, 'output'],
  [Spanledger.sourceEvents, 'source_events'],
  [Spanledger.handoffContext, 'handoff_context'],
  [Spanledger.handoffReason, 'handoff_reason'],
  [Spanledger.statePatch, 'state_patch'],
]);

/** The only model settings that are recorded, so that keys and headers cannot ride along. */
export const SAMPLING_SETTINGS = [
  'temperature',
  'top_p',
  'top_k',
  'max_tokens',
  'frequency_penalty',
  'presence_penalty',
  'seed',
].map((name) => ({ name, attribute: `gen_ai.request.${name}` }));

export type Kind =
  | 'run'
  | 'agent'
  | 'step'
  | 'model'
  | 'tool'
  | 'handoff'
  | 'guardrail'
  | 'violation'
  | 'state'
  | 'evaluation'
  | 'event'
  | 'run_start'
  | 'call_range';

export type RunStatus = 'succeeded' | 'failed' | 'paused' | 'cancelled' | 'incomplete';

export const UNAVAILABLE = 'unavailable';
