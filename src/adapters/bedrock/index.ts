export { type BedrockClient, instrumentBedrock } from './instrument.js';
export { bedrockRunner } from './runner.js';
