// The main flow in Firefox, and in Chromium behind an nginx that ends TLS.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";
import { Gate, findProgram, launchBrowser } from "./gate.js";
import { PATIENCE_MS, Reader, findSoon } from "./reader.js";

/** Three held runs, and the tokens. */
async function stage(t) {
  const gate = new Gate({ notes: {} });
  t.after(() => gate.close());
  await gate.serve();
  const [ci, ida] = [await gate.token("ci", "runner"), await gate.token("ida", "reviewer")];
  const runs = await gate.submitMany(ci, "notes", 3, (index) => ({ "a.txt": `total: ${index}\n` }));
  return { gate, ci, ida, runs };
}

/** It uses only what the pages of Playwright and of Puppeteer both have. */
async function mainFlow(page, url, { ida, runs }) {
  const { keyboard } = page;
  const sees = (selector, text) => page.evaluateHandle(findSoon, [selector, text, PATIENCE_MS]);
  const clicks = async (selector, text) => (await sees(selector, text)).click();
  async function chord(modifier, key) {
    await keyboard.down(modifier);
    await keyboard.press(key);
    await keyboard.up(modifier);
  }
  await page.goto(`${url}/`);
  await sees("#token", "");
  await keyboard.type(`${ida}\n`);
  await clicks(".run-row", runs[0].run_id.slice(0, 8));
  await sees(".why", "No oracle checks the output");
  await chord("Alt", "2");
  await sees(".preview .line", "total: 0");

  await clicks(".choices label", "Accept");
  await page.focus(".run-head .button");
  await keyboard.type(" looks right to me\n");
  await chord("Alt", "r");
  await chord("Alt", "a");
  await keyboard.type("the total is right");
  await chord("Control", "Enter");
  await sees("main:not([inert]) .run-head", runs[1].run_id);

  await chord("Alt", "u");
  await clicks(".group > header input", "");
  await clicks(".selection button", "Defer");
  await sees("dialog", "Defer 2 runs");
  await keyboard.type("tomorrow");
  await chord("Control", "Enter");
  await sees(".run-row", "Deferred by ida");
}

async function assertRecorded({ gate, ci, runs }) {
  const reports = await Promise.all(runs.map((run) => gate.api(ci, `runs/${run.run_id}`)));
  assert.deepEqual(
    reports.map(({ outcomes }) =>
      outcomes.map(({ action, reason, round }) => [action, reason, round]).join(),
    ),
    ["accept,the total is right,1", "defer,tomorrow,1", "defer,tomorrow,1"],
  );
  await gate.remote(ci, ["release", runs[0].run_id, "--to", "published"]);
  assert.equal(readFileSync(join(gate.folder, "published/a.txt"), "utf8"), "total: 0\n");
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function startNginx({ folder, url }, port) {
  const certificate =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem";
  execFileSync("openssl", certificate.split(" "), { cwd: folder, stdio: "ignore" });
  const spools = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${spools.map((name) => `${name}_temp_path spool;`).join(" ")}
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / { proxy_pass ${url}; }
      }
    }`,
  );
  const nginx = spawn(findProgram("nginx"), ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  for (; nginx.exitCode === null; await sleep(20)) {
    const probe = connect(port, "127.0.0.1");
    if (
      await once(probe, "connect").then(
        () => probe.destroy(),
        () => null,
      )
    )
      return nginx;
  }
  throw new Error("nginx did not start");
}

test("the main flow passes in Firefox", async (t) => {
  const scene = await stage(t);
  const executablePath = findProgram("firefox-esr", "firefox");
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    timeout: 4 * PATIENCE_MS,
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  await page.setViewport({ width: 1280, height: 800 });
  await mainFlow(page, scene.gate.url, scene);
  await assertRecorded(scene);
  assert.deepEqual(faults, []);
});

test("the main flow passes behind nginx, which ends TLS", async (t) => {
  const scene = await stage(t);
  const { gate } = scene;
  const [inner, port] = [gate.url, await freePort()];
  const url = `https://127.0.0.1:${port}`;
  gate.adopt(await startNginx(gate, port));
  await gate.stop();
  await gate.serve("--url", url);
  gate.url = inner;
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const reader = await Reader.open(browser, { url }, { ignoreHTTPSErrors: true });
  await mainFlow(reader.page, url, scene);
  await assertRecorded(scene);
  assert.ok((await reader.page.context().cookies()).every((cookie) => cookie.secure));
  reader.expect(/status of 401 .*\/v1\/session$/);
  reader.assertNoFaults();
});
