import { useState } from 'preact/hooks';
import { createStore } from './store.js';

interface Session {
  /** False if the server has no tokens. */
  signedIn: boolean;
  /** The only tenant that the token may see. */
  org?: string;
}

const ADDRESS = '/api/session';
const session = createStore<Session | 'needed'>({ signedIn: false });

export const useSession = session.use;

/** Asks the server whether this browser may read. */
export async function checkSession(): Promise<void> {
  const response = await fetch(ADDRESS).catch(() => undefined);
  if (response?.status === 401) session.set('needed');
  else if (response?.ok) session.set(await response.json());
}

/** The token goes in a header, once. The server answers with a cookie that scripts cannot read. */
async function signIn(token: string): Promise<string | undefined> {
  if (!/^[!-~]+$/.test(token)) return 'This is not a token';
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(ADDRESS, { method: 'PUT', headers }).catch(() => undefined);
  if (!response?.ok) return response ? (await response.json()).message : 'The server cannot be reached';
  location.reload();
  return undefined;
}

export function SignIn() {
  const [error, setError] = useState<string>();
  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const token = new FormData(event.target as HTMLFormElement).get('token');
    setError(await signIn(String(token).trim()));
  }
  return (
    <main class="empty">
      <h2>Sign in to spanledger</h2>
      <form method="post" onSubmit={submit}>
        <label>
          Token <input name="token" type="password" autocomplete="current-password" required />
        </label>{' '}
        <button type="submit">Sign in</button>
      </form>
      {error && <p role="alert">{error}</p>}
    </main>
  );
}

export function SignOut({ org }: Pick<Session, 'org'>) {
  return (
    <button type="button" onClick={() => fetch(ADDRESS, { method: 'DELETE' }).then(() => location.reload())}>
      {org === undefined ? 'Sign out' : `Sign out of ${org}`}
    </button>
  );
}
