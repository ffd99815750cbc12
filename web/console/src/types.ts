// What the server takes and answers. `npm run types` generates these from docs/openapi.json.

import type { Checkpoint } from "../build/openapi.js";

export type * from "../build/openapi.js";

export type Amounts = Checkpoint["amounts"];
