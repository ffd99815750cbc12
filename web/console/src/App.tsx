// The frame around every page.

import type { VNode } from "preact";
import { Calendar } from "./calendar/Calendar.js";
import { Economy } from "./economy/Economy.js";
import { Version } from "./economy/Version.js";
import { Stats } from "./exploits/Stats.js";
import { Uses } from "./exploits/Uses.js";
import { Keys } from "./Keys.js";
import { Leaderboards } from "./Leaderboards.js";
import { Log } from "./Log.js";
import { Orders } from "./Orders.js";
import { Overview } from "./overview/Overview.js";
import { Mail } from "./parcels/Mail.js";
import { Player } from "./players/Player.js";
import { Players } from "./players/Players.js";
import { href, route } from "./route.js";
import { may, session, signOut } from "./session.js";
import { SignIn } from "./SignIn.js";
import { Totals } from "./Totals.js";
import type { Role } from "./types.js";
import { Page } from "./ui/Page.js";
import { Toast } from "./ui/Toast.js";

const PAGES: { page: string; title: string; role?: Role; show: (item: string) => VNode }[] = [
  { page: "players", title: "Players", show: (id) => (id ? <Player id={id} /> : <Players />) },
  { page: "overview", title: "Overview", show: () => <Overview /> },
  { page: "parcels", title: "Mail and codes", show: () => <Mail /> },
  { page: "leaderboards", title: "Leaderboards", show: () => <Leaderboards /> },
  { page: "orders", title: "Orders", show: () => <Orders /> },
  { page: "stats", title: "Stats", show: () => <Stats /> },
  { page: "uses", title: "Uses", show: () => <Uses /> },
  { page: "economy", title: "Economy", show: (n) => (n ? <Version version={n} /> : <Economy />) },
  { page: "calendar", title: "Calendar", show: () => <Calendar /> },
  { page: "totals", title: "Pools and counters", show: () => <Totals /> },
  { page: "keys", title: "Keys", role: "admin", show: () => <Keys /> },
  { page: "log", title: "Log", show: () => <Log /> },
];

export function App(): VNode {
  const me = session.value;
  if (!me) return <SignIn />;
  const { page, item } = route.value;
  const allowed = PAGES.filter(({ role = "viewer" }) => may(role));
  const current = allowed.find((entry) => entry.page === page);
  return (
    <div class="frame">
      <header class="side">
        <a class="brand" href={href("players")}>
          statledger
        </a>
        <nav aria-label="Pages">
          {allowed.map((entry) => (
            <a href={href(entry.page)} aria-current={entry === current ? "page" : undefined}>
              {entry.title}
            </a>
          ))}
        </nav>
        <div class="me">
          <span>
            <b>{me.name}</b> <span class="badge">{me.role}</span>
          </span>
          <button class="link" onClick={() => signOut()}>
            Sign out
          </button>
        </div>
      </header>
      {/* The key keeps one player's open form and filters from carrying over to the next. */}
      <main key={`${page}/${item}`}>
        {current?.show(item) ?? (
          <Page title="No such page">
            <p class="card empty">The address is wrong, or your role may not open this page.</p>
          </Page>
        )}
      </main>
      <Toast />
    </div>
  );
}
