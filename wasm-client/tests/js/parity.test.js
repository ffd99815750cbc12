import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setting } from "../../../web/testing/server.js";
import { initSync, Machine } from "../../build/machine.js";

/**
 * Leaves out the server's `values` from a view that is only stored or handed to other tabs. The wasm
 * does without an exact reader of decimals, so it may change the last digit of a huge one.
 */
function own(effect) {
  const field = { save_state: "state", share: "message" }[effect.do];
  return field ? { ...effect, [field]: effect[field].replace(/values\\*":{[^}]*}/, "") } : effect;
}

test("the wasm does exactly what the native client did in simulated runs of random economies", () => {
  initSync({ module: readFileSync(new URL("../../build/machine_bg.wasm", import.meta.url)) });
  const lines = execFileSync(setting("TEST_TRANSCRIPT"), { encoding: "utf8", maxBuffer: 2 ** 29 });
  let compared = 0;
  const numbers = new Set();
  for (const { seed, calls } of lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))) {
    const machine = new Machine(...calls[0].at, BigInt(seed));
    for (const { at, input, effects, request, check, price } of calls) {
      machine.at(...at);
      assert.deepEqual(
        JSON.parse(machine.handle(JSON.stringify(input))).map(own),
        effects.map(own),
      );
      assert.deepEqual(JSON.parse(machine.ask("check", JSON.stringify(request))), check);
      assert.deepEqual(JSON.parse(machine.ask("price", JSON.stringify(request))), price);
      for (const [, value] of effects.flatMap((effect) => effect.view?.values ?? []))
        numbers.add(value);
      compared++;
    }
  }
  assert.ok(compared > 1000, `only ${compared} calls were compared`);
  assert.ok(numbers.size > 1000, `formulas gave only ${numbers.size} different numbers`);
});
