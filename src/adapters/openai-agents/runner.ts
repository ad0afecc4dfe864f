import { Agent, type AgentInputItem, type NonStreamRunOptions, Runner, RunResult, RunState } from '@openai/agents';
import type { Item } from '../../core/genai/formats/responses-items.js';
import { isObject } from '../../core/json/json.js';
import {
  checkContext,
  type EvalRequest,
  evalRequest,
  type GraphRunner,
  type RunnerContext,
} from '../../evals/runner.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { activationsOf, toolActivations } from './activations.js';
import { type AnyAgent, isHandoff, reachableAgents } from './agent-graph.js';
import { listeningTranslator, sourceFor } from './install.js';
import { lastUserText } from './item-text.js';
import { traceRunner } from './runner-hooks.js';
import type { Watch } from './translator.js';

// biome-ignore lint/suspicious/noExplicitAny: a run's context is the application's own
type Context = any;
type State<A extends AnyAgent> = RunState<Context, A>;
type Input<A extends AnyAgent> = string | AgentInputItem[] | State<A>;

const OTHER_COPY =
  "If you load @openai/agents as CommonJS and spanledger as ESM, or the reverse, pass your copy's `new Runner()` as " +
  'the second argument of openAIAgentsRunner.';

// An input filter can remove the user's words from a state.
const userInputs = new WeakMap<object, string>();

/** Runs an agent for `ManagedAgentGraph`, traced whether or not `instrumentOpenAIAgents` was called. */
export function openAIAgentsRunner<A extends AnyAgent>(
  agent: A,
  given?: Runner,
): GraphRunner<Input<A>, NonStreamRunOptions<Context, A>, RunResult<Context, A>> {
  if (!Array.isArray(agent?.handoffs)) throw new TypeError('openAIAgentsRunner needs an Agent from @openai/agents');
  const runner = given ?? defaultRunner(agent);
  if (typeof runner.run !== 'function') throw new TypeError('The second argument must be a Runner');
  traceRunner(runner);
  return {
    nodeKeys() {
      const agents = reachableAgents(agent);
      return agents && [...new Set(agents.map(({ name }) => name))];
    },
    async run(input, options, context: RunnerContext = {}) {
      checkContext('openAIAgentsRunner', context);
      if (options?.stream) throw new TypeError('openAIAgentsRunner returns whole results and cannot stream');
      const fresh = typeof input === 'string' || Array.isArray(input);
      if (!fresh && !given && !(input instanceof RunState)) {
        throw new TypeError(`The input must be a string, a list of items or a RunState. ${OTHER_COPY}`);
      }
      const translator = listeningTranslator();
      const source = (!context.tracerProvider && translator.source) || sourceFor(context);
      const watch: Watch = { source, invocations: [] };
      const before = fresh ? undefined : new RunResult(input);
      const earlier = before?.rawResponses.length ?? 0;
      const userInput = userInputOf(input);
      let state: State<A> | undefined;
      let raw: RunResult<Context, A>;
      try {
        raw = await translator.watches.run(watch, () => runner.run(agent, input, options));
        state = raw.state;
      } catch (error) {
        if (isObject(error)) state = error.state as State<A> | undefined;
        throw error;
      } finally {
        guarded('A run', () => {
          translator.catchUp(watch);
          if (state) userInputs.set(state, userInput);
        });
      }

      const finalOutput = raw.interruptions.length > 0 ? undefined : asText(raw.finalOutput);
      const [outermost, ...nested] = watch.invocations;
      const activations = activationsOf({ root: agent, userInput, responses: raw.rawResponses, earlier, finalOutput });
      for (const [index, activation] of activations.entries()) {
        const visit = outermost?.visits[index];
        if (visit?.name === activation.name) activation.activity = visit.activity;
      }
      const evalRequests: EvalRequest[] = [...activations, ...nested.flatMap(toolActivations)]
        .filter(({ name }) => context.isJudged?.(name) ?? true)
        .map(({ name, input, output, activity }) => evalRequest(activity, { nodeKey: name, input, output }));
      return {
        output: finalOutput ?? '',
        status: finalOutput === undefined ? 'paused' : 'succeeded',
        raw,
        evalRequests,
      };
    },
  };
}

/** A copy of the SDK knows only its own default client, `handoff` objects and agents used as tools. */
function defaultRunner(agent: AnyAgent): Runner {
  const portable = ({ model, handoffs }: AnyAgent) => typeof model === 'object' && !handoffs.some(isHandoff);
  const runnable = agent instanceof Agent || reachableAgents(agent)?.every(portable);
  if (!runnable) throw new TypeError(`This agent is from another copy of the SDK. ${OTHER_COPY}`);
  return new Runner();
}

function userInputOf(input: Input<AnyAgent>): string {
  if (typeof input === 'string') return input;
  return userInputs.get(input) ?? lastUserText((Array.isArray(input) ? input : input.history) as Item[]);
}

function asText(output: unknown): string {
  if (typeof output === 'string') return output;
  return JSON.stringify(output, (_key, value) => (typeof value === 'bigint' ? String(value) : value)) ?? '';
}
