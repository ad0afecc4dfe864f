#!/bin/sh
# Creates the gateways' topic, with Kafka's bin folder on the PATH.
# By default it keeps everything: a time limit also deletes spans that no consumer has read yet.
exec kafka-topics.sh --bootstrap-server "${KAFKA_BROKERS:-127.0.0.1:9092}" --create --topic spanledger \
  --partitions "${PARTITIONS:-12}" --replication-factor "${REPLICAS:-3}" \
  --config min.insync.replicas="${MIN_REPLICAS:-2}" --config max.message.bytes=33554432 \
  --config retention.ms="${RETENTION_MS:--1}"
