// Signing in through a real provider, which to the browser is another site.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { Gate, SOURCE, launchBrowser } from "./gate.js";
import { Reader } from "./reader.js";

const gate = new Gate({ reports: {} });
let browser, provider, issuer, reader;

before(async () => {
  provider = spawn(process.execPath, [join(SOURCE, "tests/provider/provider.js")]);
  for await (const line of createInterface(provider.stdout)) {
    issuer = /^http:.*/.exec(line)?.[0];
    if (issuer) break;
  }
  assert.ok(issuer, "the provider did not start; `scripts/peer-tools provider` installs it");
  provider.stdout.resume();
  const company = {
    name: "company",
    url: issuer,
    actor: "email",
    client: { id: "public-desk" },
    people: ["default", "data"].map((project) => ({
      claims: { groups: project },
      project,
      role: "reviewer",
    })),
  };
  gate.write("identities.json", JSON.stringify({ version: 1, issuers: [company] }));
  [browser] = await Promise.all([launchBrowser(), gate.serve("--identities", "identities.json")]);
});

beforeEach(async () => {
  reader = await Reader.open(browser, gate);
  reader.expect(/status of 401 .*\/v1\/session$/);
  reader.expect(new RegExp(`^a request to ${issuer}/`));
});

afterEach(() => reader.assertNoFaults());

after(async () => {
  provider.kill();
  await browser?.close();
  await gate.close();
});

async function logIn(hash, groups) {
  const { page } = reader;
  await reader.visit(hash);
  await page.getByRole("button", { name: "Sign in with company" }).click();
  const claims = { sub: "1", email: "ann@example.com", email_verified: true, groups };
  await page.getByLabel("Claims").fill(JSON.stringify(claims));
  await page.keyboard.press("Enter");
  await page.waitForURL(`${gate.url}/#/${hash}`);
}

test("a person in one project comes back to the run that they asked for", async () => {
  const run = await gate.submit(await gate.token("ci", "submitter"), "reports", { "a.txt": "a\n" });
  await logIn(`runs/${run.run_id}`, ["default"]);
  await reader.isAt(run);
  await reader.sees(".who", "company:ann@example.com");
});

test("a person in two projects chooses", async () => {
  await logIn("", ["default", "data"]);
  await reader.sees("main", "Choose a project for company:ann@example.com");
  await reader.assertAccessible();
  await reader.clicks("button", "data, as reviewer");
  await reader.sees(".who", "data");
});

test("a person in none is told so, and can try again", async () => {
  reader.expect(/status of 403 .*\/v1\/sign-in\/finish$/);
  await logIn("", []);
  await reader.sees("[role=alert]", "rule admits company:ann@example.com");
  await reader.sees("button", "Sign in with company");
});
