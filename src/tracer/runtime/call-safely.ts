/** Calls the application's code, catching what it throws and what its promise rejects with. */
export function callSafely(callback: () => unknown, onFailure: (error: unknown) => void): void {
  try {
    const result = callback();
    if (result instanceof Promise) result.catch(onFailure);
  } catch (error) {
    onFailure(error);
  }
}
