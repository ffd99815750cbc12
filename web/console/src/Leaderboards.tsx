// Each leaderboard, in its running round and its last.

import type { VNode } from "preact";
import { get } from "./api.js";
import { amounts, counted, dateTime, decimal, number } from "./format.js";
import type { BoardPage, Economy, Leaderboard } from "./types.js";
import { useChoice } from "./ui/fields.js";
import { Loaded, useLive } from "./ui/load.js";
import { Card, Page } from "./ui/Page.js";
import { PAGE_SIZE, Pager, usePaging } from "./ui/paging.js";
import { PlayerLink } from "./ui/PlayerLink.js";

export function Leaderboards(): VNode {
  const load = useLive(() => get<Economy>("/economy"));
  const boards = load.data?.leaderboards ?? {};
  const [name, choice] = useChoice("Board", Object.keys(boards));
  return (
    <Page
      title="Leaderboards"
      about="A frozen player is not listed, and wins nothing."
      tools={choice}
    >
      <Loaded load={load}>
        {() =>
          name === undefined ? (
            <p class="card empty">The economy has no leaderboard.</p>
          ) : (
            <div class="pair" key={name}>
              <Round name={name} board={boards[name]} />
              {boards[name].per && <Round name={name} board={boards[name]} round="last" />}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Round({
  name,
  board,
  round,
}: {
  name: string;
  board: Leaderboard;
  round?: "last";
}): VNode {
  const paging = usePaging();
  const query = { round, after: paging.cursor, limit: PAGE_SIZE };
  const load = useLive(() => get<BoardPage>(`/leaderboards/${name}`, query), [paging.cursor]);
  const { players = 0, ends_at_ms } = load.data ?? {};
  const end = ends_at_ms ? ` ${round ? "It ended" : "It ends"} on ${dateTime(ends_at_ms)}.` : "";
  const prize = (rank: number): string =>
    amounts(board.prizes.find(({ top }) => rank <= top)?.contents ?? {});
  return (
    <Card
      title={round ? `${name}, last round` : name}
      about={load.data && `${counted(players, "player")}.${end}`}
    >
      <Loaded load={load}>
        {({ entries, next }) => (
          <>
            {entries.length === 0 ? (
              <p class="empty">Nobody has a score.</p>
            ) : (
              <table>
                <thead>
                  <tr>
                    <th>Player</th>
                    <th class="number">Score</th>
                    {/* A past round's prizes are those of the version that it ended under. */}
                    {!round && board.prizes.length > 0 && <th class="number">Prize</th>}
                  </tr>
                </thead>
                <tbody>
                  {entries.map(({ rank, score, tag, name, player }) => (
                    <tr key={tag}>
                      <td>
                        <span class="dim">{number(rank)}.</span>{" "}
                        <PlayerLink player={player ?? ""} />{" "}
                        <small class="verbatim">{name ?? tag}</small>
                      </td>
                      <td class="number">{decimal(score)}</td>
                      {!round && board.prizes.length > 0 && (
                        <td class="number dim">{prize(rank)}</td>
                      )}
                    </tr>
                  ))}
                </tbody>
              </table>
            )}
            <Pager paging={paging} next={next} labels={["Previous", "Next"]} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
