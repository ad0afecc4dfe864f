# Given after collector-config.yaml, this also sends every span to the tables of schema.sql.
# It works on a Kafka consumer too. See docs/collector.md.

exporters:
  clickhouse:
    endpoint: ${env:CLICKHOUSE_URL:-tcp://127.0.0.1:9000}
    username: ${env:CLICKHOUSE_USER:-default}
    password: ${env:CLICKHOUSE_PASSWORD:-}
    database: spanledger
    create_schema: false
    async_insert: false # a span leaves the queue only once it is stored
    timeout: 30s
    retry_on_failure:
      initial_interval: 1s
      max_interval: 10s
      max_elapsed_time: 0s # never give up
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 4294967296 # 4 GiB; when it is full, senders are told to retry
      batch:
        flush_timeout: 1s
        sizer: items
        min_size: 5000

service:
  pipelines:
    traces/tenants:
      exporters: [file/tenants, clickhouse]
