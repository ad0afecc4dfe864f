export { type BedrockClient, instrumentBedrock } from './instrument.js';
