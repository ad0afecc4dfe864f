# Jaeger 2.12 behind the collector. Its built-in config keeps traces in memory and answers before
# storing them; this one answers after writing to disk, so a restart loses nothing.

receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:JAEGER_HOST:-127.0.0.1}:${env:JAEGER_OTLP_PORT:-14318}
        # Twice the collector's limit, so that nothing it accepted is too large here.
        max_request_body_size: 41943040

exporters:
  jaeger_storage_exporter:
    trace_storage: disk

extensions:
  jaeger_storage:
    backends:
      disk:
        badger:
          ephemeral: false
          directories:
            keys: ${env:JAEGER_DATA_DIR:-/var/lib/jaeger}/keys
            values: ${env:JAEGER_DATA_DIR:-/var/lib/jaeger}/values
          ttl:
            spans: 168h
  jaeger_query:
    storage:
      traces: disk
    http:
      endpoint: ${env:JAEGER_HOST:-127.0.0.1}:${env:JAEGER_UI_PORT:-16686}
    grpc:
      endpoint: 127.0.0.1:${env:JAEGER_QUERY_GRPC_PORT:-16685}

service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter]
  telemetry:
    metrics:
      level: none
