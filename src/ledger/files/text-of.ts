/** A stored attribute may hold any type of value. An empty text is as good as none. */
export const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);
