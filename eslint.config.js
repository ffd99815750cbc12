import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target/", "**/dist/", "**/build/", "server/assets/console/"]),
  js.configs.recommended,
  {
    // Tests run in Node and hand functions to the browser.
    files: ["**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  {
    files: ["**/*.ts", "**/*.tsx"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // The outbox looks after a command whether or not anyone awaits it.
      "@typescript-eslint/no-floating-promises": [
        "error",
        { allowForKnownSafePromises: ["Pending"] },
      ],
    },
  },
);
