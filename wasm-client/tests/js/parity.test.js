import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setting } from "../../../web/testing/server.js";
import { initSync, Machine } from "../../build/machine.js";

test("the wasm does exactly what the native client did in simulated runs", () => {
  initSync({ module: readFileSync(new URL("../../build/machine_bg.wasm", import.meta.url)) });
  const lines = execFileSync(setting("TEST_TRANSCRIPT"), { encoding: "utf8", maxBuffer: 2 ** 28 });
  let compared = 0;
  for (const { seed, calls } of lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))) {
    const machine = new Machine(...calls[0].at, BigInt(seed));
    for (const { at, input, effects, check } of calls) {
      machine.at(...at);
      assert.deepEqual(JSON.parse(machine.handle(JSON.stringify(input))), effects);
      assert.deepEqual(JSON.parse(machine.check("quest", 2)), check);
      compared++;
    }
  }
  assert.ok(compared > 1000, `only ${compared} calls were compared`);
});
