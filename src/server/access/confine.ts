import { Spanledger } from '../../core/events/attributes.js';
import { nameOf } from '../../core/genai/libraries/spellings.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import type { RequestJson } from '../../ledger/files/edit-spans.js';
import { Refusal } from '../refusal.js';

const STAMPED: readonly string[] = [Spanledger.orgId, Spanledger.senderOrgId];

/**
 * Marks a sound request, and the spans read from it, as sent with one tenant's token. If it names another tenant, all
 * of it is refused: an exporter then keeps it for the right token, where it would drop single spans.
 */
export function confine(request: RequestJson, spans: readonly OtlpSpan[], org: string): void {
  for (const { attributes, resource } of spans) {
    if ((nameOf(attributes[Spanledger.orgId]) ?? nameOf(resource[Spanledger.orgId]) ?? org) !== org) {
      throw new Refusal(403, `This token may send only for the tenant ${JSON.stringify(org)}; nothing was stored`);
    }
  }
  for (const { resource } of spans) for (const key of STAMPED) resource[key] = org;
  for (const group of request.resourceSpans ?? []) {
    const kept = group.resource?.attributes?.filter(({ key }) => !STAMPED.includes(key)) ?? [];
    const stamps = STAMPED.map((key) => ({ key, value: { stringValue: org } }));
    group.resource = { ...(group.resource?.attributes && group.resource), attributes: [...kept, ...stamps] };
  }
}
