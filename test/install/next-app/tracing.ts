import { NodeSDK } from '@opentelemetry/sdk-node';
import { AgentEventProcessor, sdkOptions } from 'spanledger';
import { instrumentOpenAIAgents } from 'spanledger/openai-agents';

new NodeSDK({ ...sdkOptions(new AgentEventProcessor({ multiTenant: true })) }).start();
instrumentOpenAIAgents();
