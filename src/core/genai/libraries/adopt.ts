import { SpanStatusCode } from '@opentelemetry/api';
import { ERROR_TYPE, GenAi, type Kind, Spanledger } from '../../events/attributes.js';
import { describeError } from '../../privacy/errors.js';
import { toolNameIn } from '../../privacy/names.js';
import { hasUsage, writeBilling } from '../billing.js';
import { dropBill } from '../calls/bill.js';
import { mayHaveLostCounts, takeBilling } from './billing.js';
import { type LibrarySpan, operationOf, statedKind } from './recognise.js';
import { respellNames, respellRequest, Spelled } from './spellings.js';

/** Gives another library's span its kind and our spellings, in place. Its content stays where it is. */
export function adoptSpan(span: LibrarySpan): { kind: Kind; lostCounts: boolean } {
  const { attributes } = span;
  const stated = statedKind(span);
  const mayHaveLost = mayHaveLostCounts(span);
  const spelled = new Spelled(attributes, { intoJson: stated === undefined || stated === 'model' });
  attributes[GenAi.operation] = operationOf(span);
  respellNames(spelled);
  if (stated !== 'tool') respellCall(span, spelled);

  const kind = kindFor(span, stated);
  const lostCounts = mayHaveLost && kind === 'model';
  if (kind === 'agent' && hasUsage(attributes)) attributes[Spanledger.usageGap] ??= 'summed';
  else if (kind !== 'model') dropBill(attributes);
  else if (lostCounts) attributes[Spanledger.usageGap] = 'partial';

  // The AWS SDK's instrumentation names no operation for `InvokeModel`.
  if (kind === 'model' && /embed/.test(spelled.name('requestModel') ?? ''))
    attributes[GenAi.operation] ??= 'embeddings';
  if (kind === 'agent') attributes[GenAi.agentName] ??= spelled.name('name');
  if (kind === 'tool') {
    attributes[GenAi.toolName] ??= attributes['gen_ai.data_source.id'] ?? spelled.name('name') ?? toolNameIn(span.name);
  }
  attributes[Spanledger.kind] = kind;
  attributes[Spanledger.framework] = span.instrumentationScope?.name;
  attributes[Spanledger.runStatus] = readFailure(span);
  return { kind, lostCounts };
}

function respellCall(span: LibrarySpan, spelled: Spelled): void {
  const { attributes } = span;
  respellRequest(spelled);
  const reply = takeBilling(span, spelled);
  writeBilling(reply, (key, value) => {
    attributes[key] = value;
  });
  attributes[GenAi.responseId] ??= reply.id;
  attributes[GenAi.responseModel] ??= reply.model;
}

function kindFor({ attributes }: LibrarySpan, stated: Kind | undefined): Kind {
  if (stated && stated !== 'step') return stated;
  // Older conventions name no operation, and newer libraries have operations that the conventions lack.
  const namesModel = (attributes[GenAi.requestModel] ?? attributes[GenAi.responseModel]) !== undefined;
  const isOldCall = !stated && attributes['gen_ai.system'] !== undefined;
  return namesModel && (hasUsage(attributes) || isOldCall) ? 'model' : 'step';
}

/** Finds the error's type, which is all that is told of it with content off. An abort is no failure of the run. */
function readFailure({ attributes, events, status }: LibrarySpan): 'cancelled' | undefined {
  const name =
    attributes[ERROR_TYPE] ?? events?.findLast((event) => event.name === 'exception')?.attributes?.['exception.type'];
  if (typeof name !== 'string' && typeof name !== 'number') return undefined;
  const { type, aborted } = describeError({ name: String(name) });
  const failed = status.code === SpanStatusCode.ERROR;
  if (failed || attributes[ERROR_TYPE] !== undefined) attributes[ERROR_TYPE] = type;
  return failed && aborted ? 'cancelled' : undefined;
}
