const whole = new Intl.NumberFormat('en-US');
const clock = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const dateAndTime = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', ...clock });
const yearAndTime = new Intl.DateTimeFormat(undefined, { year: 'numeric', month: 'short', day: 'numeric', ...clock });
const fullDate = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const exactTime = new Intl.DateTimeFormat(undefined, { ...clock, fractionalSecondDigits: 3 });
const currencies = new Map<string, Intl.NumberFormat>();

export const count = (value: number) => whole.format(value);
export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const date = (millis: number) => fullDate.format(millis);
export const timeOfDay = (millis: number) => exactTime.format(millis);
export const shortHash = (hash: string) => hash.replace('sha256:', '').slice(0, 10);
export const clip = (text: string, length: number) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

export function moment(millis: number): string {
  return (new Date(millis).getFullYear() === new Date().getFullYear() ? dateAndTime : yearAndTime).format(millis);
}

/** Long names often differ only in their ends. */
export function clipMiddle(text: string, length: number): string {
  const half = Math.floor((length - 1) / 2);
  return text.length > length ? `${text.slice(0, half)}…${text.slice(-half)}` : text;
}

/** One number of decimals for a column, with which no amount reads as free. */
export function decimalsFor(amounts: (number | undefined)[]): number {
  const least = amounts.reduce<number>((min, usd) => (usd ? Math.min(min, usd) : min), Infinity);
  return least >= 1 ? 2 : Math.min(12, Math.max(6, Math.ceil(-Math.log10(least))));
}

/** A lower bound is rounded down, so that it stays one. */
export function dollars(usd: number, decimals = decimalsFor([usd]), isLowerBound = false): string {
  const key = `${decimals} ${isLowerBound}`;
  const format =
    currencies.get(key) ??
    new Intl.NumberFormat('en-US', {
      style: 'currency',
      currency: 'USD',
      minimumFractionDigits: decimals,
      roundingMode: isLowerBound ? 'floor' : 'halfExpand',
    });
  currencies.set(key, format);
  return (isLowerBound ? '≥ ' : '') + format.format(usd);
}

export function duration(millis: number, round = Math.round): string {
  if (millis < 10) return `${millis < 1 ? round(millis * 100) / 100 : round(millis * 10) / 10} ms`;
  if (round(millis) < 1000) return `${round(millis)} ms`;
  if (round(millis / 10) < 6000) return `${(round(millis / 10) / 100).toFixed(2)} s`;
  const seconds = round(millis / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** A run without its root has lasted at least as long as its work so far. */
export function runDuration(run: { duration: number; rootMissing: boolean }): string {
  return run.rootMissing ? `≥ ${duration(run.duration, Math.floor)}` : duration(run.duration);
}
