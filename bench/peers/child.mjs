import { fork } from 'node:child_process';
import { once } from 'node:events';

/** Starts a script and waits for its first message. `ask` sends it one and waits for the answer. */
export async function startChild(url, args = [], options = {}) {
  const child = fork(url, args, options);
  const answer = () =>
    new Promise((resolve, reject) => {
      const died = (code) => reject(new Error(`${url} ${args} exited with ${code}`));
      child.once('exit', died).once('message', (message) => {
        child.off('exit', died);
        resolve(message);
      });
    });
  const greeting = await answer();
  const ask = (message) => {
    child.send(message);
    return answer();
  };
  const stop = () => {
    child.disconnect();
    return once(child, 'exit');
  };
  return { greeting, ask, stop };
}

export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  return (sorted[Math.floor(place)] + sorted[Math.ceil(place)]) / 2;
}
