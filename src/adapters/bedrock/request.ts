import type { InvokeAgentRequest, InvokeInlineAgentRequest } from '@aws-sdk/client-bedrock-agent-runtime';
import type { AgentConfig, AgentStart } from '../../tracer/recorder/agent-span.js';

export type AgentRequest = InvokeAgentRequest & InvokeInlineAgentRequest;

// What the service itself calls an agent that has no id.
const INLINE_AGENT = 'INLINE_AGENT';

export function runOf(request: AgentRequest): AgentStart {
  const state = request.sessionState ?? request.inlineSessionState;
  const results = state?.returnControlInvocationResults;
  const id = request.agentId ?? INLINE_AGENT;
  return {
    name: request.agentName ?? id,
    id,
    conversationId: request.sessionId,
    sourceRunId: state?.invocationId,
    // The service ignores the text of a request that returns results.
    input: results?.length ? results : request.inputText,
  };
}

/** Only an inline agent's request says what the agent is made of. */
export function configOf(request: AgentRequest, region: string | undefined): AgentConfig {
  const tools = [
    ...(request.actionGroups ?? []).flatMap(
      (group) => group.functionSchema?.functions?.map(({ name }) => name) ?? group.actionGroupName,
    ),
    ...(request.knowledgeBases ?? []).map(({ knowledgeBaseId }) => knowledgeBaseId),
  ];
  return {
    region,
    attributes: {
      agent_id: request.agentId ?? INLINE_AGENT,
      agent_alias_id: request.agentAliasId,
      enable_trace: request.enableTrace,
      model: request.foundationModel,
      tools: tools.length > 0 ? (tools as string[]) : undefined,
      handoffs: request.collaboratorConfigurations?.map(({ collaboratorName }) => collaboratorName as string),
      instructions: request.instruction,
    },
  };
}
