export { type TraceFetchOptions, traceFetch } from './trace-fetch.js';
