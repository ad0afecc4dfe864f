import { bindQueuedRequests } from './queues.js';

export { LangGraphHandler } from './handler.js';
export { instrumentLangGraph } from './instrument.js';
export { langGraphRunner } from './runner.js';

// On loading, since embeddings and direct calls meet no handler.
bindQueuedRequests();
