export { LangGraphHandler } from './handler.js';
export { instrumentLangGraph } from './instrument.js';
export { langGraphRunner } from './runner.js';
