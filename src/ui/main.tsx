import { render } from 'preact';
import { Link, Route, Switch, useLocation } from 'wouter-preact';
import { useFilter } from './address.js';
import { useCatchingUp, useConnected } from './live.js';
import { NoSuchPage, Notice } from './parts/notices.js';
import { returnAddress } from './places.js';
import { SignIn, SignOut, useSession } from './sign-in.js';
import { toggleTheme, useTheme } from './theme.js';
import { VIEWS } from './views.js';

const TABS = VIEWS.filter(({ label }) => label);

function focusSearch(event: KeyboardEvent) {
  if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  document.querySelector<HTMLElement>('input[type=search]')?.focus();
}

function App() {
  const [path] = useLocation();
  const connected = useConnected();
  const catchingUp = useCatchingUp();
  const theme = useTheme();
  const session = useSession();
  const filter = useFilter();
  const current = TABS.find((tab) => path.startsWith(tab.path)) ?? TABS[0];
  if (session === 'needed') return <SignIn />;
  return (
    <>
      <a class="skip" href="#main">
        Skip to content
      </a>
      <header class="top">
        <span class="brand">
          <img src="/icon.svg" alt="" width="22" height="22" />
          spanledger
        </span>
        <nav aria-label="Views" class="tabs">
          {TABS.map((tab) => (
            <Link
              key={tab.path}
              href={returnAddress(tab.path, filter)}
              aria-current={tab === current ? 'page' : undefined}
            >
              {tab.label}
            </Link>
          ))}
        </nav>
        <span role="status" class={connected ? 'live' : 'live off'}>
          {connected ? 'Live' : 'Reconnecting…'}
        </span>
        <button type="button" onClick={toggleTheme}>
          {theme === 'dark' ? 'Light theme' : 'Dark theme'}
        </button>
        {session.signedIn && <SignOut org={session.org} />}
      </header>
      <main id="main" tabIndex={-1}>
        {catchingUp && (
          <Notice tone="warn">
            <strong>The index is catching up.</strong> Until it has, lists and totals leave out some stored spans.
          </Notice>
        )}
        <Switch>
          {VIEWS.map(({ path, View }) => (
            <Route key={path} path={path}>
              <View />
            </Route>
          ))}
          <Route component={NoSuchPage} />
        </Switch>
      </main>
    </>
  );
}

addEventListener('keydown', focusSearch);
render(<App />, document.body);
