# The collector and Jaeger, reachable from this machine only. See docs/collector.md.
name: spanledger

services:
  # Docker creates volumes for root; both images run as user 10001.
  own-volumes:
    image: busybox:1.37.0
    command: [chown, "10001:10001", /collector, /jaeger]
    network_mode: none
    volumes:
      - collector-data:/collector
      - jaeger-data:/jaeger

  collector:
    image: otel/opentelemetry-collector-contrib:0.165.0
    command: [--config=/etc/collector-config.yaml]
    user: "10001:10001"
    restart: unless-stopped
    environment:
      COLLECTOR_HOST: 0.0.0.0
      JAEGER_OTLP_URL: http://jaeger:14318
    ports:
      - 127.0.0.1:4317:4317 # OTLP/gRPC
      - 127.0.0.1:4318:4318 # OTLP/HTTP
      - 127.0.0.1:8888:8888 # the collector's own metrics
      - 127.0.0.1:8889:8889 # agent metrics
    volumes:
      - ./collector-config.yaml:/etc/collector-config.yaml:ro
      - collector-data:/var/lib/otelcol
    depends_on:
      own-volumes:
        condition: service_completed_successfully

  jaeger:
    image: jaegertracing/jaeger:2.12.0
    command: [--config=/etc/jaeger-config.yaml]
    user: "10001:10001"
    restart: unless-stopped
    environment:
      JAEGER_HOST: 0.0.0.0
      OTEL_TRACES_SAMPLER: always_off # Jaeger would trace its own queries
    ports:
      - 127.0.0.1:16686:16686 # UI and query API
    volumes:
      - ./jaeger-config.yaml:/etc/jaeger-config.yaml:ro
      - jaeger-data:/var/lib/jaeger
    depends_on:
      own-volumes:
        condition: service_completed_successfully

volumes:
  collector-data:
  jaeger-data:
