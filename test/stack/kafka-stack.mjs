// A gateway, one Kafka broker, two consumers and Jaeger.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { binary } from './binaries.mjs';
import { createCollector, createJaeger, createStackDir, freePorts, projectFile, Server, startAll } from './servers.mjs';

const run = promisify(execFile);
const JAVA = ['-Xmx512m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

async function createBroker(dir) {
  const [brokers, controller] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`);
  const properties = join(dir, 'server.properties');
  const settings = [
    'process.roles=broker,controller',
    'node.id=1',
    `controller.quorum.voters=1@${controller}`,
    `listeners=PLAINTEXT://${brokers},CONTROLLER://${controller}`,
    `advertised.listeners=PLAINTEXT://${brokers}`,
    'controller.listener.names=CONTROLLER',
    `log.dirs=${join(dir, 'kafka')}`,
    'offsets.topic.replication.factor=1',
    'offsets.topic.num.partitions=1',
    'group.initial.rebalance.delay.ms=0',
  ];
  writeFileSync(properties, settings.join('\n'));
  const env = {
    PATH: [projectFile('test/stack'), process.env.PATH].join(delimiter),
    CLASSPATH: join(binary('kafka'), '*'),
    KAFKA_BROKERS: brokers,
  };
  await run('java', [...JAVA, 'kafka.tools.StorageTool', 'format', '-t', 'c3BhbmxlZGdlci10ZXN0cw', '-c', properties], {
    env,
  });
  return {
    brokers,
    broker: new Server({
      command: 'java',
      args: [...JAVA, 'kafka.Kafka', properties],
      env,
      ready: 'Kafka Server started',
    }),
    createTopic: () =>
      run(projectFile('deploy/kafka/create-topic.sh'), { env: { ...env, REPLICAS: 1, MIN_REPLICAS: 1 } }),
  };
}

/** The topic is left for the caller to create. */
export async function startKafkaStack() {
  const dir = createStackDir();
  const { broker, brokers, createTopic } = await createBroker(dir);
  const { jaeger, jaegerOtlpUrl, jaegerUrl } = await createJaeger(join(dir, 'jaeger'));
  const collectorOf = (name, ...configs) =>
    createCollector(join(dir, name), configs, { KAFKA_BROKERS: brokers, JAEGER_OTLP_URL: jaegerOtlpUrl });
  const { collector: gateway, otlpUrl } = await collectorOf('gateway', 'deploy/kafka/gateway.yaml');
  const consumers = [];
  for (const name of ['one', 'two']) {
    consumers.push(await collectorOf(name, 'collector-config.yaml', 'deploy/kafka/consumer.yaml'));
  }
  const stop = await startAll(dir, [broker, jaeger, gateway, ...consumers.map(({ collector }) => collector)]);
  return { dir, broker, createTopic, gateway, otlpUrl, consumers, jaegerUrl, stop };
}
