// The official SDK's client, driven by lines of JSON. It checks each reply against the protocol and
// the tool's output schema.
//
//     node client.js legacy|REVISION PROGRAM ARGUMENT...
//
// It prints the revision and the tools. Then each {name, arguments} starts a call, whose progress
// and result it prints, and "cancel" aborts the last one.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const installed = createRequire(new URL("../../build/tools/mcp/", import.meta.url));
const { Client } = installed("@modelcontextprotocol/client");
const { StdioClientTransport } = installed("@modelcontextprotocol/client/stdio");

const [revision, command, ...args] = process.argv.slice(2);
const print = (value) => console.log(JSON.stringify(value));
const mode = revision === "legacy" ? revision : { pin: revision };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
print({ revision: client.getNegotiatedProtocolVersion(), ...(await client.listTools()) });

let last;
for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  if (order === "cancel") {
    last.abort();
    continue;
  }
  last = new AbortController();
  client
    .callTool(order, { signal: last.signal, onprogress: print, resetTimeoutOnProgress: true })
    .then(print, (error) => print({ thrown: error.message }));
}
await client.close();
