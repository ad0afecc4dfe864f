-- Billing queries over schema.sql, as views. A period is UTC days, from `first_day` to `last_day` inclusive.
--
--   SELECT * FROM spanledger.bill(first_day = '2027-01-01', last_day = '2027-01-31')

-- Each span that tells of a call or a cost, once.
CREATE OR REPLACE VIEW spanledger.charges AS
SELECT
  *,
  (org, trace_id, span_id) AS id,
  (provider, input_tokens, output_tokens, cached_tokens, total_tokens, cost_usd, estimate_usd, infra_cost_usd) AS bill
FROM spanledger.spans FINAL
WHERE role IN ('call', 'emitted_invoke', 'emitted_cost');

-- The next four views find two spans of one call. `kept` names and dates the call, with `bill` as its bill.

-- Usage that came after its call had been exported without any.
CREATE OR REPLACE VIEW spanledger.late_usage AS
SELECT
  if(early.trace_id = late.trace_id, early.id, late.id) AS kept,
  if(early.trace_id = late.trace_id, late.id, early.id) AS dropped,
  late.bill AS bill
FROM (SELECT * FROM spanledger.charges WHERE total_tokens IS NULL) AS early
JOIN (SELECT * FROM spanledger.charges WHERE duplicate_of != '' AND total_tokens IS NOT NULL) AS late
  ON early.org = late.org AND early.span_id = late.duplicate_of;

-- A model.invoke and a cost.record that the application emitted under one parent with the same token total.
-- Each takes the latest unpaired one of the other type, as brackets do.
CREATE OR REPLACE VIEW spanledger.emitted_pairs AS
SELECT anyIf(id, is_invoke) AS kept, anyIf(id, NOT is_invoke) AS dropped, anyIf(halves.bill, NOT is_invoke) AS bill
FROM (
  SELECT *, row_number() OVER (PARTITION BY scope, depth, is_invoke ORDER BY ended, span_id) AS turn
  FROM (
    SELECT
      id, bill, ended, span_id,
      role = 'emitted_invoke' AS is_invoke,
      (org, trace_id, parent_id, total_tokens) AS scope,
      sum(if(is_invoke, 1, -1)) OVER (PARTITION BY scope ORDER BY ended, span_id) - is_invoke AS depth
    FROM spanledger.charges
    WHERE role != 'call' AND total_tokens IS NOT NULL
  )
) AS halves
GROUP BY scope, depth, turn
HAVING count() = 2;

-- A standby copy whose process died just after it had saved the span that counts in the copy's place.
CREATE OR REPLACE VIEW spanledger.standby_repeats AS
SELECT counted.id AS kept, standby.id AS dropped, counted.bill AS bill
FROM (SELECT * FROM spanledger.charges WHERE stage = 2 AND role = 'call') AS counted
JOIN (SELECT * FROM spanledger.charges WHERE stage = 1) AS standby
  ON counted.org = standby.org AND counted.trace_id = standby.trace_id
WHERE if(
  standby.parent_id = counted.span_id,
  standby.total_tokens IS NULL OR counted.input_tokens = standby.input_tokens OR counted.output_tokens = standby.output_tokens,
  counted.framework != standby.framework AND counted.model = standby.model AND counted.total_tokens = standby.total_tokens
    AND counted.started <= standby.ended AND standby.started <= counted.ended
    AND (counted.response_id = standby.response_id OR counted.response_id = '' OR standby.response_id = '')
);

-- One reply that several processes recorded, each once and at the same time. The outermost span names the call, and
-- the innermost knows the seller best.
CREATE OR REPLACE VIEW spanledger.shared_replies AS
WITH ended >= toDateTime({first_day:Date} - 1, 'UTC') AND ended < toDateTime({last_day:Date} + 2, 'UTC') AS near_period
SELECT kept, arrayJoin(arrayFilter(other -> other != kept, ids)) AS dropped, inner_bill AS bill
FROM (
  SELECT
    argMax(id, (stage, framework NOT IN ('fetch', 'bedrock_runtime'), ended, span_id)) AS kept,
    groupArray(id) AS ids,
    argMin(bill, (ended, span_id)) AS inner_bill
  FROM spanledger.charges
  WHERE near_period AND total_tokens IS NOT NULL AND cityHash64(response_id) IN (
    -- Few ids have two writers. Finding those first spares the rest the grouping above.
    SELECT cityHash64(response_id) AS reply
    FROM spanledger.spans
    WHERE response_id != '' AND near_period
    GROUP BY reply
    HAVING min(cityHash64(writer)) != max(cityHash64(writer))
  )
  GROUP BY org, response_id, input_tokens, output_tokens
  HAVING count() > 1 AND uniqExact(writer) = count() AND max(started) <= min(ended)
    AND (uniqExact(trace_id) = 1 OR uniqExact(framework) = count())
);

-- One row for each call of the period, and for each cost that was emitted without tokens.
CREATE OR REPLACE VIEW spanledger.calls AS
WITH pairs AS (
  SELECT kept, dropped, bill FROM spanledger.late_usage
  UNION ALL SELECT kept, dropped, bill FROM spanledger.emitted_pairs
  UNION ALL SELECT kept, dropped, bill FROM spanledger.standby_repeats
  UNION ALL SELECT kept, dropped, bill FROM spanledger.shared_replies(first_day = {first_day:Date}, last_day = {last_day:Date})
)
SELECT
  org, toDate(ended) AS day, purpose, agent, model, conversation, labels, trace_id, span_id, ended,
  role != 'emitted_cost' OR total_tokens IS NOT NULL AS is_call,
  coalesce(chosen.1, own.1) AS provider,
  coalesce(chosen.2, own.2) AS input_tokens,
  coalesce(chosen.3, own.3) AS output_tokens,
  chosen.4 AS cached_tokens,
  chosen.5 AS total_tokens,
  chosen.6 AS cost_usd,
  chosen.7 AS estimate_usd,
  chosen.8 AS infra_cost_usd
FROM (
  SELECT
    org, ended, purpose, agent, model, conversation, labels, trace_id, span_id, role,
    charge.bill AS own,
    if(pairs.kept = charge.id, pairs.bill, charge.bill) AS chosen
  FROM spanledger.charges AS charge
  LEFT ANY JOIN pairs ON pairs.kept = charge.id
  WHERE ended >= toDateTime({first_day:Date}, 'UTC') AND ended < toDateTime({last_day:Date} + 1, 'UTC')
    AND charge.id NOT IN (SELECT dropped FROM pairs)
);

-- Dollars cover the priced calls only, and an estimate enters no total. Judges have rows of their own.
CREATE OR REPLACE VIEW spanledger.bill AS
SELECT
  org,
  purpose,
  countIf(is_call) AS calls,
  sum(ifNull(c.input_tokens, 0)) AS input_tokens,
  sum(ifNull(c.cached_tokens, 0)) AS cached_tokens,
  sum(ifNull(c.output_tokens, 0)) AS output_tokens,
  sum(ifNull(c.total_tokens, 0)) AS total_tokens,
  sum(ifNull(c.cost_usd, 0)) AS cost_usd,
  sum(ifNull(c.infra_cost_usd, 0)) AS infra_cost_usd,
  countIf(c.cost_usd IS NULL) - calls_without_usage AS unpriced_calls,
  countIf(is_call AND c.total_tokens IS NULL) AS calls_without_usage,
  sum(ifNull(c.estimate_usd, 0)) AS estimate_usd
FROM spanledger.calls(first_day = {first_day:Date}, last_day = {last_day:Date}) AS c
GROUP BY org, purpose
ORDER BY org, purpose;

-- What the bill leaves out. It should have no rows.
CREATE OR REPLACE VIEW spanledger.not_billed AS
WITH
  ended >= toDateTime({first_day:Date}, 'UTC') AND ended < toDateTime({last_day:Date} + 1, 'UTC') AS in_period
SELECT org, toString(role) AS reason, toInt64(count()) AS spans
FROM spanledger.spans FINAL
WHERE role IN ('invalid', 'unprocessed') AND in_period
GROUP BY org, role
UNION ALL
-- Numbers that a writer gave out on a day and that no stored span has.
SELECT org, 'missing' AS reason, sum(high - low + 1 - bitmapCardinality(bitmapSubsetInRange(stored, low, high + 1))) AS spans
FROM (
  SELECT org, writer, min(first_number) AS low, max(last_number) AS high
  FROM spanledger.spans
  WHERE writer != '' AND in_period
  GROUP BY org, writer, toDate(ended)
) AS given
LEFT JOIN (
  SELECT org, writer, groupBitmapState(first_number) AS stored
  FROM spanledger.spans
  WHERE writer != '' AND role != 'range'
  GROUP BY org, writer
) AS found USING (org, writer)
GROUP BY org
HAVING spans > 0;
