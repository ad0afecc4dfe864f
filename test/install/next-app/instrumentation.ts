export async function register() {
  // The test switches tracing off once, to show that it would notice an upload.
  if (process.env.NEXT_RUNTIME === 'nodejs' && !process.env.UNTRACED) await import('./tracing');
}
