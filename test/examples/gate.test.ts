import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

function gate(prompt) {
  const prompts = ['released', prompt].map((name) => `examples/gate/prompts/${name}.txt`);
  return spawnSync('examples/gate/gate.sh', prompts, { env: { PATH: process.env.PATH }, encoding: 'utf8' });
}

test('the gate passes a harmless change of the prompt', () => {
  const { status, stdout, stderr } = gate('friendly');
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/correct on Returns +\| +1\.000 \| +1\.000/);
}, 120_000);

test('the gate fails a prompt that loses the answer to 14 of the 20 cases, and names them', () => {
  const { status, stdout } = gate('vague');
  expect(status).toBe(1);
  expect(stdout).toMatch(/correct on Returns +\| +1\.000 \| +0\.300 \| +-0\.700 .* 20 \| worse/);
  expect(stdout).toContain('chairs-gift');
  expect(stdout).not.toContain('tents-gift');
}, 120_000);
