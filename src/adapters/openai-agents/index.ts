export { instrumentOpenAIAgents, type OpenAIAgentsOptions } from './install.js';
export { openAIAgentsRunner } from './runner.js';
export { traceRunner } from './runner-hooks.js';
export { traceToolGuardrail } from './tool-guardrails.js';
