export { instrumentOpenAIAgents, type OpenAIAgentsOptions } from './install.js';
