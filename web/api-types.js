// Writes the page's types from the API's OpenAPI document. With --check, only says whether they are up to date.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import openapiTS, { astToString } from "openapi-typescript";

const TYPES = "src/api/types.ts";
const HEADER = "/** The API's JSON. `npm run types` writes this file from the OpenAPI document. */\n\n";
const PRINT_SCHEMAS = `
import json
from mindframes_api.app import create_app
from mindframes_shared.runtime.settings import Settings
print(json.dumps(create_app(Settings()).openapi()["components"]["schemas"]))
`;

const env = { ...process.env, PATH: resolve("../.venv/bin") + delimiter + process.env.PATH };
// A title only repeats its field's name, and would become a comment.
const untitled = (key, value) => (key === "title" && typeof value === "string" ? undefined : value);
const printed = execFileSync("python", ["-c", PRINT_SCHEMAS], { env, encoding: "utf8" });
const schemas = JSON.parse(printed, untitled);
const document = { openapi: "3.1.0", info: { title: "MindFrames", version: "" }, components: { schemas } };
const types =
  HEADER +
  astToString(
    await openapiTS(document, {
      rootTypes: true,
      rootTypesNoSchemaPrefix: true,
      defaultNonNullable: false, // a request may leave out what has a default
    }),
  );

if (!process.argv.includes("--check")) {
  writeFileSync(TYPES, types);
} else if (readFileSync(TYPES, "utf8") !== types) {
  console.error(`${TYPES} is out of date; run \`npm run types\` and commit it.`);
  process.exit(1);
}
