// The live economy and its versions.

import type { VNode } from "preact";
import { dateTime } from "../format.js";
import { href } from "../route.js";
import { may } from "../session.js";
import type { Version } from "../types.js";
import { Loaded } from "../ui/load.js";
import { Card, Page } from "../ui/Page.js";
import { PAGE_SIZE, Pager, usePaging } from "../ui/paging.js";
import { actorName } from "../words.js";
import { Code } from "./Code.js";
import { useLiveEconomy } from "./live.js";
import { Workbench } from "./Workbench.js";

export function Economy(): VNode {
  const load = useLiveEconomy();
  const about = "The rules of the game: its stats, formulas, actions, windows, pools and counters.";
  return (
    <Page title="Economy" about={about}>
      <Loaded load={load}>
        {({ live, versions }) => (
          <>
            {may("admin") ? (
              <Workbench live={live} reload={load.reload} />
            ) : (
              <Card title={`Version ${live.version}`} about="Only an admin can change it.">
                <Code text={live.text} />
              </Card>
            )}
            <Versions versions={versions} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Versions({ versions }: { versions: Version[] }): VNode {
  const paging = usePaging();
  const from = Number(paging.cursor ?? 0);
  const to = from + PAGE_SIZE;
  return (
    <Card title="Versions">
      <table>
        <thead>
          <tr>
            <th>Version</th>
            <th>By</th>
            <th class="number">Published</th>
          </tr>
        </thead>
        <tbody>
          {versions.slice(from, to).map(({ version, since_ms, actor }) => (
            <tr key={version}>
              <td>
                <a href={href("economy", version)}>Version {version}</a>{" "}
                {version === versions[0].version && <span class="badge good">Live</span>}
              </td>
              <td class="verbatim">{actorName(actor)}</td>
              <td class="number dim small">{dateTime(since_ms)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <Pager paging={paging} next={to < versions.length ? to : null} />
    </Card>
  );
}
