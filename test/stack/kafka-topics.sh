#!/bin/sh
# Kafka's jars on Maven Central come without its scripts. CLASSPATH names the jars.
exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC org.apache.kafka.tools.TopicCommand "$@"
