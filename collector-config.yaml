# OpenTelemetry Collector (contrib 0.165) for spanledger. See docs/collector.md.
#
#   OTLP in -+-> Jaeger, through a queue on disk
#            +-> tenants/<tenant>.jsonl
#            +-> violations/violations.jsonl
#            +-> Prometheus metrics
#
# A request is answered only once its spans are in the queue and the files. Keep batch
# processors out of the trace pipelines: they answer first and hold spans in memory.

receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:COLLECTOR_HOST:-127.0.0.1}:${env:COLLECTOR_HTTP_PORT:-4318}
      grpc:
        endpoint: ${env:COLLECTOR_HOST:-127.0.0.1}:${env:COLLECTOR_GRPC_PORT:-4317}
        max_recv_msg_size_mib: 20

extensions:
  file_storage:
    directory: ${env:COLLECTOR_DATA_DIR:-/var/lib/otelcol}/queue
    create_directory: true
    directory_permissions: "0700"

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 1024
    spike_limit_mib: 256

  # Jaeger's Badger store makes a key of every value and refuses keys over 65,000 bytes. One such
  # span would be retried for ever and hold up the queue. The files keep the whole value.
  transform/fit_jaeger:
    error_mode: ignore
    trace_statements:
      - conditions:
          - Len(String(span.attributes)) > 60000
        statements:
          - stringify_all(span.attributes)
          - truncate_all(span.attributes, 60000, truncation_marker = "[cut for Jaeger]")
      - conditions:
          - Len(String(spanevent.attributes)) > 60000
        statements:
          - stringify_all(spanevent.attributes)
          - truncate_all(spanevent.attributes, 60000, truncation_marker = "[cut for Jaeger]")
      - conditions:
          - Len(String(resource.attributes)) > 60000
        statements:
          - stringify_all(resource.attributes)
          - truncate_all(resource.attributes, 60000, truncation_marker = "[cut for Jaeger]")
      - statements:
          - >-
            set(span.name, Concat([Substring(span.name, 0, 60000, true), "[cut for Jaeger]"], ""))
            where Len(span.name) > 60000
          - >-
            set(span.status.message, Concat([Substring(span.status.message, 0, 60000, true), "[cut for Jaeger]"], ""))
            where Len(span.status.message) > 60000
      - statements:
          - >-
            set(spanevent.name, Concat([Substring(spanevent.name, 0, 60000, true), "[cut for Jaeger]"], ""))
            where Len(spanevent.name) > 60000

  # Jaeger puts a "negative duration" warning on a span that takes no time, such as a handoff.
  transform/lengthen_instants:
    error_mode: ignore
    trace_statements:
      - >-
        set(span.end_time_unix_nano, span.start_time_unix_nano + 1)
        where span.end_time_unix_nano == span.start_time_unix_nano

  # A tenant id names its file only if it is harmless on any file system, case-blind ones too.
  # The other two forms cannot match that pattern, so no two tenants share a file.
  transform/name_tenant_file:
    error_mode: propagate
    trace_statements:
      - statements:
          - set(span.cache["org"], "")
          - >-
            set(span.cache["org"], resource.attributes["spanledger.org_id"])
            where IsString(resource.attributes["spanledger.org_id"]) and span.attributes["spanledger.event_types"] == nil
          - >-
            set(span.cache["org"], span.attributes["spanledger.org_id"])
            where IsString(span.attributes["spanledger.org_id"]) and span.attributes["spanledger.org_id"] != ""
          - set(span.attributes["spanledger.file"], span.cache["org"])
          - >-
            set(span.attributes["spanledger.file"], Concat(["sha256", SHA256(span.cache["org"])], "."))
            where not IsMatch(span.cache["org"], "\\A[a-z0-9][a-z0-9_-]{0,63}\\z")
          - set(span.attributes["spanledger.file"], "_no_tenant") where span.cache["org"] == ""

  # The file exporter reads the name from the resource.
  groupbyattrs/tenant_file:
    keys: [spanledger.file]

  filter/only_violations:
    error_mode: propagate
    trace_conditions:
      - span.attributes["spanledger.kind"] != "violation"

  # A range record says which calls a tenant's file must hold. It is no work of an agent's.
  filter/no_call_ranges:
    error_mode: ignore
    trace_conditions:
      - span.attributes["spanledger.kind"] == "call_range"

  # Marks the spans that carry spend, whatever their kind, and gives a cost record that the
  # application emitted the attributes of a model call.
  transform/find_spend:
    error_mode: ignore
    trace_statements:
      - conditions:
          - >-
            IsList(span.attributes["spanledger.event_types"])
            and ContainsValue(span.attributes["spanledger.event_types"], "cost.record")
          - span.attributes["spanledger.kind"] == "model" and span.attributes["gen_ai.usage.input_tokens"] != nil
        statements:
          - set(span.attributes["spanledger.spend"], true)
      - conditions:
          - span.attributes["spanledger.spend"] == true and span.attributes["spanledger.payload"] != nil
        statements:
          - set(span.cache, ParseJSON(span.attributes["spanledger.payload"])["cost"])
          - set(span.attributes["spanledger.cost_usd"], span.cache["api_cost_usd"]) where IsDouble(span.cache["api_cost_usd"])
          - set(span.attributes["gen_ai.usage.input_tokens"], span.cache["prompt_tokens"]) where IsDouble(span.cache["prompt_tokens"])
          - set(span.attributes["gen_ai.usage.output_tokens"], span.cache["completion_tokens"]) where IsDouble(span.cache["completion_tokens"])

  # delta_to_cumulative drops a point that is older than the last one, and concurrent requests
  # overtake each other. The batch processor puts them in one line; then they get a fresh time.
  batch/one_at_a_time:
    timeout: 0s
  transform/stamp_now:
    error_mode: ignore
    metric_statements:
      - set(datapoint.time, Now())
      - set(datapoint.start_time, datapoint.time)
  delta_to_cumulative:
    max_stale: 24h
    max_streams: 100000
  # A total that starts again, after a restart or a day's rest, is a new series. So none is ever
  # reset, which Prometheus would miss if the new total passed the old one between two scrapes.
  transform/label_start:
    error_mode: ignore
    metric_statements:
      - set(datapoint.attributes["since"], String(datapoint.start_time_unix_nano))

connectors:
  signal_to_metrics:
    error_mode: ignore
    spans:
      - name: spanledger.calls
        description: Finished agent spans
        include_resource_attributes: &service
          - key: service.name
        attributes: &labels
          - key: spanledger.kind
          - { key: spanledger.org_id, optional: true }
          - { key: spanledger.purpose, optional: true }
          - { key: gen_ai.agent.name, optional: true }
          - { key: gen_ai.request.model, optional: true }
          - { key: gen_ai.tool.name, optional: true }
        # A model span that only brings another's late usage is no second call.
        conditions: &not_late_usage
          - span.attributes["spanledger.kind"] != "model" or span.attributes["spanledger.duplicate_of"] == nil
        sum: { value: "1", monotonic: true }
      - name: spanledger.errors
        description: Agent spans that failed
        include_resource_attributes: *service
        attributes: *labels
        conditions:
          - >-
            span.status.code == STATUS_CODE_ERROR
            and (span.attributes["spanledger.kind"] != "model" or span.attributes["spanledger.duplicate_of"] == nil)
        sum: { value: "1", monotonic: true }
      - name: spanledger.duration
        description: Duration of agent spans
        unit: s
        include_resource_attributes: *service
        attributes: *labels
        conditions: *not_late_usage
        histogram:
          value: Seconds(span.end_time - span.start_time)
          buckets: [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300]
      - name: spanledger.input_tokens
        description: Input tokens, cached ones included
        include_resource_attributes: *service
        attributes: *labels
        conditions:
          - span.attributes["spanledger.spend"] == true and span.attributes["gen_ai.usage.input_tokens"] != nil
        sum: { value: 'Int(span.attributes["gen_ai.usage.input_tokens"])', monotonic: true }
      - name: spanledger.output_tokens
        description: Output tokens, reasoning included
        include_resource_attributes: *service
        attributes: *labels
        conditions:
          - span.attributes["spanledger.spend"] == true and span.attributes["gen_ai.usage.output_tokens"] != nil
        sum: { value: 'Int(span.attributes["gen_ai.usage.output_tokens"])', monotonic: true }
      - name: spanledger.cost_usd
        description: Dollars spent on priced model calls
        include_resource_attributes: *service
        attributes: *labels
        conditions:
          - span.attributes["spanledger.cost_usd"] != nil
        sum: { value: 'Double(span.attributes["spanledger.cost_usd"])', monotonic: true }
      - name: spanledger.unpriced_calls
        description: Model calls with usage and no price
        include_resource_attributes: *service
        attributes: *labels
        conditions:
          - span.attributes["spanledger.spend"] == true and span.attributes["spanledger.cost_usd"] == nil
        sum: { value: "1", monotonic: true }

exporters:
  otlp_http/jaeger:
    endpoint: ${env:JAEGER_OTLP_URL:-http://127.0.0.1:14318}
    timeout: 30s
    retry_on_failure:
      initial_interval: 1s
      max_interval: 10s
      max_elapsed_time: 0s # never give up
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 4294967296 # 4 GiB; when it is full, senders are told to retry

  # `rotation` is set because only then does this exporter write straight through. With `append`
  # it buffers spans that it has acknowledged; with neither it empties the file at every start.
  file/tenants:
    path: ${env:COLLECTOR_DATA_DIR:-/var/lib/otelcol}/tenants/*.jsonl
    create_directory: true
    directory_permissions: "0700"
    rotation: &write_through
      max_megabytes: 1048576 # 1 TiB
      max_backups: 0 # delete nothing
    group_by:
      enabled: true
      resource_attribute: spanledger.file

  file/violations:
    path: ${env:COLLECTOR_DATA_DIR:-/var/lib/otelcol}/violations/violations.jsonl
    create_directory: true
    directory_permissions: "0700"
    rotation: *write_through

  prometheus:
    endpoint: ${env:COLLECTOR_HOST:-127.0.0.1}:${env:COLLECTOR_METRICS_PORT:-8889}
    metric_expiration: 24h
    without_scope_info: true

service:
  extensions: [file_storage]
  pipelines:
    traces/jaeger:
      receivers: [otlp]
      processors: [memory_limiter, filter/no_call_ranges, transform/fit_jaeger, transform/lengthen_instants]
      exporters: [otlp_http/jaeger]
    traces/tenants:
      receivers: [otlp]
      processors: [memory_limiter, transform/name_tenant_file, groupbyattrs/tenant_file]
      exporters: [file/tenants]
    traces/violations:
      receivers: [otlp]
      processors: [memory_limiter, filter/only_violations]
      exporters: [file/violations]
    traces/metrics:
      receivers: [otlp]
      processors: [memory_limiter, filter/no_call_ranges, transform/find_spend]
      exporters: [signal_to_metrics]
    metrics:
      receivers: [signal_to_metrics]
      processors: [batch/one_at_a_time, transform/stamp_now, delta_to_cumulative, transform/label_start]
      exporters: [prometheus]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:COLLECTOR_HOST:-127.0.0.1}
                port: ${env:COLLECTOR_TELEMETRY_PORT:-8888}
