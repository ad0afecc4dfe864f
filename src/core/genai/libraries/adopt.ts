import { SpanStatusCode } from '@opentelemetry/api';
import { ERROR_TYPE, GenAi, type Kind, Spanledger } from '../../events/attributes.js';
import { carriedTypes } from '../../events/readers.js';
import type { SpanView } from '../../otlp/span-view.js';
import { filterForeign } from '../../privacy/allow-list.js';
import type { ContentCapture } from '../../privacy/content.js';
import { describeError } from '../../privacy/errors.js';
import { toolNameIn } from '../../privacy/names.js';
import { filterStatus } from '../../privacy/span-content.js';
import { hasUsage } from '../billing.js';
import { gatherContent } from './content.js';
import type { Lineage } from './lineage.js';
import { operationOf, statedKind } from './recognise.js';
import { respell, USAGE_KEY } from './spellings.js';

/** Gives another library's span our shape, and applies the content policy to all of it. */
export function adoptForeign(
  view: SpanView,
  lineage: Lineage | undefined,
  tenantContent: ContentCapture | undefined,
  switchedOff: ReadonlySet<string>,
): void {
  const { attributes } = view;
  respell(attributes);
  const kind = kindFor(view, lineage);
  attributes[GenAi.operation] = operationOf(view) as string | undefined;
  if (kind !== 'run' && kind !== 'agent') attributes[GenAi.agentName] ??= lineage?.agentName;
  attributes[GenAi.conversationId] ??= lineage?.conversationId;
  if (kind === 'tool') attributes[GenAi.toolName] ??= attributes['gen_ai.data_source.id'] ?? toolNameIn(view.name);
  const runStatus = readFailure(view);

  const [layer = ''] = carriedTypes(kind, attributes);
  const content = switchedOff.has(layer) ? undefined : tenantContent;
  if (content && kind !== 'step') gatherContent(view, kind);
  if (kind !== 'model') dropUsage(view);
  filterForeign(view, content);
  filterStatus(view, content);

  const own = { [Spanledger.kind]: kind, [Spanledger.framework]: view.instrumentationScope.name };
  Object.assign(
    view.attributes,
    own,
    runStatus && { [Spanledger.runStatus]: runStatus },
    lineage?.purpose && { [Spanledger.purpose]: lineage.purpose },
    lineage && lineage.spanId !== view.parentSpanId && { [Spanledger.enclosingSpanId]: lineage.spanId },
  );
}

/** Usage belongs to model calls alone: anywhere else it repeats theirs. */
export function dropUsage(view: SpanView): void {
  view.attributes = Object.fromEntries(Object.entries(view.attributes).filter(([key]) => !USAGE_KEY.test(key)));
}

function kindFor(view: SpanView, lineage: Lineage | undefined): Kind {
  const { attributes } = view;
  const stated = statedKind(view);
  if (stated === 'agent') return lineage?.inAgent ? 'agent' : 'run';
  if (stated && stated !== 'step') return stated;
  // Older conventions name no operation, and newer libraries have operations that the conventions lack.
  const namesModel = (attributes[GenAi.requestModel] ?? attributes[GenAi.responseModel]) !== undefined;
  const isOldCall = !stated && attributes['gen_ai.system'] !== undefined;
  return namesModel && (hasUsage(attributes) || isOldCall) ? 'model' : 'step';
}

/** Finds the error's type, which is all that is told of it with content off. An abort is no failure of the run. */
function readFailure({ attributes, events, status }: SpanView): 'cancelled' | undefined {
  const name =
    attributes[ERROR_TYPE] ?? events.findLast((event) => event.name === 'exception')?.attributes?.['exception.type'];
  if (name === undefined) return undefined;
  const { type, aborted } = describeError({ name: String(name) });
  const failed = status.code === SpanStatusCode.ERROR;
  if (failed || attributes[ERROR_TYPE] !== undefined) attributes[ERROR_TYPE] = type;
  return failed && aborted ? 'cancelled' : undefined;
}
