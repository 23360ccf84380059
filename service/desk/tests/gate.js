// A real server on a store of its own, the real command line, and the Chromium on PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { chromium } from "playwright-core";

export const SOURCE = resolve(import.meta.dirname, "../../..");
export const BUILD = resolve(SOURCE, process.env.HOLDGATE_BUILD ?? "build");
const PROGRAM = join(BUILD, "bin/holdgate");

export function findProgram(...names) {
  const folders = [...process.env.PATH.split(delimiter), "/usr/sbin"];
  const path = names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  if (!path) throw new Error(`there is no ${names[0]} on PATH`);
  return path;
}

/** The headless shell is preferred: the whole browser draws its own windows even when unseen. */
export function launchBrowser() {
  const names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
  const executablePath = findProgram(...names);
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

export class Gate {
  folder = mkdtempSync(join(tmpdir(), "holdgate-desk-"));
  #children = new Set();
  #submissions = 0;

  /** `policies` are by name, without their `version` and `name`. */
  constructor(policies) {
    this.write(
      "signatures/test.ndb",
      `Test.Marker:0:*:${Buffer.from("no file holds this").toString("hex")}\n`,
    );
    for (const [name, keys] of Object.entries(policies)) {
      this.write(`policies/${name}.yaml`, JSON.stringify({ version: 1, name, ...keys }));
    }
  }

  write(name, content) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }

  #spawn(words, env) {
    const child = spawn(PROGRAM, words, {
      cwd: this.folder,
      env: {
        PATH: "/usr/bin:/bin",
        HOME: this.folder,
        HOLDGATE_STORE: join(this.folder, "store"),
        HOLDGATE_SIGNATURES: join(this.folder, "signatures"),
        ...env,
      },
      stdio: ["ignore", "pipe", "pipe"],
    });
    return this.adopt(child);
  }

  /** It will be stopped by `close`. */
  adopt(child) {
    this.#children.add(child);
    child.on("exit", () => this.#children.delete(child));
    return child;
  }

  /** Gives the command's JSON document, with its exit code as `exit`. */
  async call([command, ...words], env) {
    const child = this.#spawn([command, "--json", ...words], env);
    const [stdout, stderr, [exit]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "exit"),
    ]);
    if (exit === null || exit >= 64) throw new Error(`holdgate ${command}: ${stdout}${stderr}`);
    return { ...JSON.parse(stdout), exit };
  }

  /** The same, as a pipeline on another machine would call it. */
  remote(token, [command, ...words], env) {
    return this.call([command, "--server", this.url, ...words], {
      HOLDGATE_TOKEN: token,
      HOLDGATE_STORE: join(this.folder, "unused"),
      ...env,
    });
  }

  async token(name, role) {
    return (await this.call(["token", "create", name, "--role", role])).token;
  }

  /** Submits `{name: content}`. */
  submit(token, policy, files, options = [], env = {}) {
    const folder = `submitted-${++this.#submissions}`;
    for (const [name, content] of Object.entries(files)) this.write(join(folder, name), content);
    return this.remote(token, ["submit", "--policy", policy, ...options, folder], env);
  }

  /** A call over HTTP, which is quicker than a command. `body` makes it a POST. */
  async api(token, path, body) {
    const isJson = body && !(body instanceof FormData);
    const response = await fetch(`${this.url}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: {
        Authorization: `Bearer ${token}`,
        ...(isJson && { "Content-Type": "application/json" }),
      },
      body: isJson ? JSON.stringify(body) : body,
    });
    return response.json();
  }

  /** Submits `filesOf(index)` for each index, and gives the reports once they are checked. */
  async submitMany(token, policy, total, filesOf) {
    const ids = [];
    for (let index = 0; index < total; index++) {
      const form = new FormData();
      form.append("order", JSON.stringify({ labels: { build: `${index}` } }));
      for (const [name, content] of Object.entries(filesOf(index)))
        form.append("file", new Blob([content]), name);
      ids.push((await this.api(token, `runs?policy=${policy}`, form)).run_id);
    }
    const runs = [];
    for (const id of ids) runs.push(await this.api(token, `runs/${id}?wait=60s`));
    return runs;
  }

  /** After `stop`, it comes back at the same address. */
  async serve(...options) {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    this.server = this.#spawn([
      "serve",
      "--json",
      "--policies",
      "policies",
      "--listen",
      listen,
      ...options,
    ]);
    const log = text(this.server.stderr);
    for await (const line of createInterface(this.server.stdout)) {
      ({ url: this.url, sign_in: this.signInLink } = JSON.parse(line));
      if (!this.url) throw new Error(`holdgate serve: ${line}`);
      return;
    }
    throw new Error(`holdgate serve: ${await log}`);
  }

  async stop(child = this.server) {
    child.kill();
    await once(child, "exit");
  }

  async close() {
    await Promise.all([...this.#children].map((child) => this.stop(child)));
    rmSync(this.folder, { recursive: true });
  }
}
