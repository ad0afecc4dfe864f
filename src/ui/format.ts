const whole = new Intl.NumberFormat('en-US');
const currency = { style: 'currency', currency: 'USD' } as const;
const cents = new Intl.NumberFormat('en-US', currency);
const millionths = new Intl.NumberFormat('en-US', { ...currency, minimumFractionDigits: 6 });
const significant = new Intl.NumberFormat('en-US', { ...currency, maximumSignificantDigits: 3 });
const clock = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const dateAndTime = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', ...clock });
const exactTime = new Intl.DateTimeFormat(undefined, { ...clock, fractionalSecondDigits: 3 });

export const count = (value: number) => whole.format(value);
export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const moment = (millis: number) => dateAndTime.format(millis);
export const timeOfDay = (millis: number) => exactTime.format(millis);
export const shortHash = (hash: string) => hash.replace('sha256:', '').slice(0, 10);
export const clip = (text: string, length: number) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** Small amounts keep their digits, so that a cheap call never reads as free. */
export function dollars(usd: number): string {
  if (usd >= 1 || usd === 0) return cents.format(usd);
  return (usd >= 0.00001 ? millionths : significant).format(usd);
}

export const roundDollars = (usd: number) => significant.format(usd);

export function duration(millis: number): string {
  if (millis < 10) return `${Number(millis.toFixed(millis < 1 ? 2 : 1))} ms`;
  if (millis < 999.5) return `${Math.round(millis)} ms`;
  if (millis < 60_000) return `${(millis / 1000).toFixed(2)} s`;
  const seconds = Math.round(millis / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}
