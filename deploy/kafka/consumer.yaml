# Given after collector-config.yaml, this makes its routes read from Kafka. See docs/collector.md.

receivers:
  kafka:
    brokers: ${env:KAFKA_BROKERS:-127.0.0.1:9092}
    traces:
      topics: [spanledger]
    group_id: spanledger
    initial_offset: earliest
    # An offset is committed only once its spans are written, and no message is ever skipped.
    message_marking:
      after: true
      on_error: false
    error_backoff:
      enabled: true
      initial_interval: 1s
      max_interval: 30s
      multiplier: 2
      max_elapsed_time: 0s # never give up

service:
  pipelines:
    traces/jaeger:
      receivers: [kafka]
    traces/tenants:
      receivers: [kafka]
    traces/violations:
      receivers: [kafka]
    traces/metrics:
      receivers: [kafka]
