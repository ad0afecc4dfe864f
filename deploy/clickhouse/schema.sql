-- Tables for the collector's ClickHouse exporter. billing.sql has the queries. See docs/collector.md.

CREATE DATABASE IF NOT EXISTS spanledger;

-- What the exporter inserts. It stores nothing, so no prompt is kept: the view below takes what a bill needs.
CREATE TABLE IF NOT EXISTS spanledger.otel_traces (
  TraceId String, SpanId String, ParentSpanId String, TraceState String,
  SpanName String, SpanKind String, ServiceName String, ScopeName String, ScopeVersion String,
  Timestamp DateTime64(9), Duration UInt64, StatusCode String, StatusMessage String,
  ResourceAttributes Map(String, String), SpanAttributes Map(String, String),
  Events Nested (Timestamp DateTime64(9), Name String, Attributes Map(String, String)),
  Links Nested (TraceId String, SpanId String, TraceState String, Attributes Map(String, String))
) ENGINE = Null;

-- The spans that bear on a bill. A repeated span has the same key, so FINAL reads it once.
CREATE TABLE IF NOT EXISTS spanledger.spans (
  org String, -- empty without a tenant
  trace_id String,
  span_id String,
  parent_id String,
  started DateTime64(9, 'UTC'),
  ended DateTime64(9, 'UTC'),
  -- Of two copies of a span, the later stage counts.
  stage UInt8, -- 0 never met the processor, 1 is a standby copy, 2 is finished
  role Enum8('call', 'emitted_invoke', 'emitted_cost', 'repeat', 'range', 'invalid', 'unprocessed'),
  duplicate_of String,
  framework LowCardinality(String),
  response_id String,
  writer String,
  first_number UInt64,
  last_number UInt64, -- the same, but for a range record
  purpose LowCardinality(String),
  agent String,
  model String,
  conversation String,
  labels Map(String, String),
  -- The bill. NULL is unknown, and total_tokens is NULL for a call without usage.
  provider Nullable(String),
  input_tokens Nullable(UInt64),
  output_tokens Nullable(UInt64),
  cached_tokens Nullable(UInt64),
  total_tokens Nullable(UInt64),
  cost_usd Nullable(Decimal(38, 12)),
  estimate_usd Nullable(Decimal(38, 12)),
  infra_cost_usd Nullable(Decimal(38, 12))
)
ENGINE = ReplacingMergeTree(stage)
PARTITION BY toYYYYMM(ended)
ORDER BY (org, ended, trace_id, span_id);

-- From text to whole picodollars, with no float between.
CREATE OR REPLACE FUNCTION spanledger_dollars AS (text) ->
  CAST(round(toDecimal128OrNull(nullIf(text, ''), 22), 12) AS Nullable(Decimal(38, 12)));

CREATE MATERIALIZED VIEW IF NOT EXISTS spanledger.spans_from_exporter TO spanledger.spans AS
WITH
  SpanAttributes AS a,
  a['spanledger.kind'] AS kind,
  JSONExtract(a['spanledger.event_types'], 'Array(String)') AS event_types,
  -- A span without a tenant gives no events, but its money was spent.
  startsWith(a['spanledger.invalid'], 'org_id: the span has no') AS lacks_tenant,
  hasAny(mapKeys(a), [
    'gen_ai.usage.input_tokens', 'gen_ai.usage.output_tokens', 'spanledger.charge_usd',
    'spanledger.usage.audio_seconds', 'spanledger.usage.characters', 'spanledger.usage.pages'
  ]) AS has_usage,
  a['spanledger.payload'] AS payload,
  if(has(event_types, 'cost.record'), JSONExtractRaw(payload, 'cost'), payload) AS emitted,
  multiIf(
    stage = 0, if(arrayExists(key -> match(key, '(^|\\.)(usage|token_count)[._]'), mapKeys(a)), 'unprocessed', ''),
    a['spanledger.invalid'] != '' AND NOT lacks_tenant, 'invalid',
    kind = 'call_range', 'range',
    payload != '', multiIf(has(event_types, 'cost.record'), 'emitted_cost', has(event_types, 'model.invoke'), 'emitted_invoke', ''),
    -- An agent's span can carry a cost. A model span lists no event if it has no usage and layer L3 is off.
    hasAny(event_types, ['model.invoke', 'cost.record']) OR kind = 'model' OR (lacks_tenant AND has_usage), 'call',
    -- Kept to replace its standby copy.
    duplicate_of != '', 'repeat',
    ''
  ) AS found_role
SELECT
  if(stage = 0 AND a['spanledger.org_id'] = '', ResourceAttributes['spanledger.org_id'], a['spanledger.org_id']) AS org,
  TraceId AS trace_id,
  SpanId AS span_id,
  coalesce(nullIf(a['spanledger.enclosing_span_id'], ''), ParentSpanId) AS parent_id,
  Timestamp AS started,
  fromUnixTimestamp64Nano(toUnixTimestamp64Nano(Timestamp) + toInt64(Duration), 'UTC') AS ended,
  multiIf(mapContains(a, 'spanledger.standby'), 1, mapContains(a, 'spanledger.event_types') OR kind = 'call_range', 2, 0) AS stage,
  found_role AS role,
  a['spanledger.duplicate_of'] AS duplicate_of,
  a['spanledger.framework'] AS framework,
  a['gen_ai.response.id'] AS response_id,
  a['spanledger.call.writer'] AS writer,
  toUInt64OrZero(if(kind = 'call_range', a['spanledger.call.first'], a['spanledger.call.number'])) AS first_number,
  toUInt64OrZero(if(kind = 'call_range', a['spanledger.call.last'], a['spanledger.call.number'])) AS last_number,
  if(a['spanledger.purpose'] = 'evaluation', 'evaluation', 'agent') AS purpose,
  a['gen_ai.agent.name'] AS agent,
  if(
    payload != '',
    JSONExtractString(payload, 'model', 'name'),
    coalesce(nullIf(a['gen_ai.request.model'], ''), nullIf(a['gen_ai.response.model'], ''), 'unavailable')
  ) AS model,
  a['gen_ai.conversation.id'] AS conversation,
  mapApply(
    (key, value) -> (substring(key, length('spanledger.label.') + 1), value),
    mapFilter((key, value) -> startsWith(key, 'spanledger.label.'), a)
  ) AS labels,
  if(
    payload != '',
    nullIf(JSONExtractString(payload, 'model', 'provider'), ''),
    coalesce(
      nullIf(a['spanledger.seller'], ''),
      nullIf(replaceOne(a['gen_ai.provider.name'], 'aws.bedrock', 'aws_bedrock'), ''),
      'unavailable'
    )
  ) AS provider,
  toUInt64OrNull(if(payload != '', JSONExtractRaw(emitted, 'prompt_tokens'), a['gen_ai.usage.input_tokens'])) AS input_tokens,
  toUInt64OrNull(if(payload != '', JSONExtractRaw(emitted, 'completion_tokens'), a['gen_ai.usage.output_tokens'])) AS output_tokens,
  toUInt64OrNull(a['gen_ai.usage.cache_read.input_tokens']) AS cached_tokens,
  coalesce(
    toUInt64OrNull(JSONExtractRaw(emitted, 'tokens')),
    toUInt64OrNull(JSONExtractRaw(emitted, 'total_tokens')),
    if(has_usage OR coalesce(input_tokens, output_tokens) IS NOT NULL, ifNull(input_tokens, 0) + ifNull(output_tokens, 0), NULL)
  ) AS total_tokens,
  spanledger_dollars(if(payload != '', JSONExtractRaw(emitted, 'api_cost_usd'), a['spanledger.cost_usd'])) AS cost_usd,
  spanledger_dollars(a['spanledger.estimate_usd']) AS estimate_usd,
  spanledger_dollars(JSONExtractRaw(emitted, 'infra_cost_usd')) AS infra_cost_usd
FROM spanledger.otel_traces
WHERE found_role != '';
