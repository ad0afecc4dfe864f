/** A query has a bad parameter, asks for what has not arrived, or needs a file that has gone. */
export class QueryError extends Error {
  constructor(
    readonly kind: 'invalid' | 'missing' | 'gone',
    message: string,
  ) {
    super(message);
  }
}
