// One version of the economy, and going back to it.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { href } from "../route.js";
import { may } from "../session.js";
import { Form } from "../ui/Form.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Page } from "../ui/Page.js";
import { Changes } from "./Changes.js";
import { Code } from "./Code.js";
import { useLiveEconomy } from "./live.js";
import { compare, publish, readSource, type Source } from "./source.js";

export function Version({ version }: { version: string }): VNode {
  const [load, economy] = [useLoad(() => readSource(version)), useLiveEconomy()];
  const [goingBack, setGoingBack] = useState(false);
  const [shown, live] = [load.data, economy.data?.live];
  const isLive = shown?.version === live?.version;
  const about =
    shown && live && (isLive ? "This version is live." : `Version ${live.version} is live.`);
  const tools = (
    <>
      <a href={href("economy")}>All versions</a>
      {may("admin") && shown && live && shown.text !== live.text && (
        <button class="primary" onClick={() => setGoingBack(true)}>
          Go back to this version
        </button>
      )}
    </>
  );
  return (
    <Page title={`Economy version ${version}`} about={about} tools={tools}>
      <Loaded load={economy}>
        {() => <Loaded load={load}>{({ text }) => <Code text={text} />}</Loaded>}
      </Loaded>
      {goingBack && shown && <GoBack {...shown} onClose={() => setGoingBack(false)} />}
    </Page>
  );
}

function GoBack({ version, text, onClose }: Source & { onClose: () => void }): VNode {
  const load = useLoad(() => compare(text));

  async function send(): Promise<string> {
    const published = await publish(text, load.data!.version);
    if (published === null) {
      load.reload();
      throw new Error("Not published, because someone else just did. Check the difference again.");
    }
    location.hash = href("economy");
    return `Published version ${published}, with the rules of version ${version}.`;
  }

  const ready = load.data !== undefined;
  return (
    <Form title={`Go back to version ${version}`} submit="Publish" {...{ ready, send, onClose }}>
      <p>This publishes its rules again as a new version. Players keep what they have gained.</p>
      <Loaded load={load}>{(difference) => <Changes {...difference} />}</Loaded>
    </Form>
  );
}
