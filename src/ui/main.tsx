import { render } from 'preact';
import { useEffect } from 'preact/hooks';
import { Link, Route, Switch, useLocation } from 'wouter-preact';
import { BusView } from './bus/bus-view.js';
import { CostsView } from './costs/costs-view.js';
import { useCatchingUp, useConnected } from './live.js';
import { Empty, Notice } from './parts/notices.js';
import { type RunAddress, RunView } from './run/run-view.js';
import { RunsView } from './runs/runs-view.js';
import { SignIn, SignOut, useSession } from './sign-in.js';
import { toggleTheme, useTheme } from './theme.js';

const VIEWS = [
  { href: '/runs', label: 'Runs' },
  { href: '/bus', label: 'Bus inspector' },
  { href: '/costs', label: 'Cost and quality' },
];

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
  const current = VIEWS.find(({ href }) => path.startsWith(href)) ?? VIEWS[0];
  useEffect(() => {
    document.title = `${current?.label} · spanledger`;
  }, [current]);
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
          {VIEWS.map((view) => (
            <Link key={view.href} href={view.href} aria-current={view === current ? 'page' : undefined}>
              {view.label}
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
          <Route path="/" component={RunsView} />
          <Route path="/runs" component={RunsView} />
          <Route<RunAddress> path="/runs/:traceId/:spanId?/:tab?">
            {(params) => <RunView key={params.traceId} {...params} />}
          </Route>
          <Route path="/bus" component={BusView} />
          <Route path="/costs" component={CostsView} />
          <Route>
            <Empty title="There is no such page" />
          </Route>
        </Switch>
      </main>
    </>
  );
}

addEventListener('keydown', focusSearch);
render(<App />, document.body);
