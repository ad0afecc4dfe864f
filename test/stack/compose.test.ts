import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const { services } = parse(read('docker-compose.yml'));

test('ports are published on loopback only', () => {
  const ports = Object.values(services).flatMap((service) => service.ports ?? []);
  expect(ports).toContain('127.0.0.1:4318:4318');
  expect(ports.filter((port) => !port.startsWith('127.0.0.1:'))).toEqual([]);
});

test('the images are the releases that these tests build', () => {
  const tag = (name) => services[name].image.split(':')[1];
  expect(read('test/stack/collector/go.mod')).toContain(`collector/otelcol v${tag('collector')}`);
  // Jaeger 2.12.0 is published as Go module v1.75.0.
  expect(tag('jaeger')).toBe('2.12.0');
  expect(read('test/stack/jaeger/go.mod')).toContain('jaegertracing/jaeger v1.75.0');
});

test.for(['collector', 'jaeger'])('%s gets its config, and a volume that it owns where that config writes', (name) => {
  const { command, user, volumes } = services[name];
  const [[config, configTarget], [volume, dataDir]] = volumes.map((mount) => mount.split(':'));
  expect(command).toEqual([`--config=${configTarget}`]);
  expect(read(config)).toContain(`_DATA_DIR:-${dataDir}}`);

  const owner = services['own-volumes'];
  const [, mountPoint] = owner.volumes.find((mount) => mount.startsWith(`${volume}:`)).split(':');
  expect(owner.command).toEqual(expect.arrayContaining(['chown', user, mountPoint]));
});
