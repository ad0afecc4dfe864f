# A gateway: OTLP in, Kafka out. See docs/collector.md.
#
# It has no queue and no disk. A request is answered only once Kafka has it, and until then the
# sender keeps it, so a gateway can be killed or replaced at any time.

receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:COLLECTOR_HOST:-127.0.0.1}:${env:COLLECTOR_HTTP_PORT:-4318}
      grpc:
        endpoint: ${env:COLLECTOR_HOST:-127.0.0.1}:${env:COLLECTOR_GRPC_PORT:-4317}
        max_recv_msg_size_mib: 20

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 1024
    spike_limit_mib: 256

exporters:
  kafka:
    brokers: ${env:KAFKA_BROKERS:-127.0.0.1:9092}
    traces:
      topic: spanledger
    # A request is one message. No consumer needs a whole trace, so any partition will do.
    record_partitioner:
      round_robin: {}
    producer:
      required_acks: -1 # every replica that is in sync
      compression: zstd
      max_message_bytes: 33554432 # above the largest request; the topic must allow it too
      allow_auto_topic_creation: false # such a topic would refuse messages over 1 MB
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [kafka]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:COLLECTOR_HOST:-127.0.0.1}
                port: ${env:COLLECTOR_TELEMETRY_PORT:-8888}
