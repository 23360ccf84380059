// Preloaded into Node in a sandbox with network rules: its fetch ignores the proxy variables.
// Every version of Node must be able to load this, so it avoids recent syntax.
"use strict";

function viaBroker({ protocol, hostname, port }, done) {
  const broker = new URL(process.env.https_proxy || "http://127.0.0.1:3128");
  const door = { host: broker.hostname, port: broker.port };
  const net = require("net");
  if (protocol === "http:") {
    return settle(net.connect(door), "connect", done);
  }
  const path = `${net.isIPv6(hostname) ? `[${hostname}]` : hostname}:${port || 443}`;
  const request = require("http").request({ ...door, method: "CONNECT", path, agent: false });
  request.on("error", done).end();
  request.on("connect", ({ statusCode }, socket) => {
    if (statusCode === 200) {
      return secure(socket, hostname, done);
    }
    socket.destroy();
    done(new Error(`holdgate: the broker answered ${statusCode} for ${path}`));
  });
}

function secure(socket, host, done) {
  const servername = require("net").isIP(host) ? undefined : host;
  settle(require("tls").connect({ socket, host, servername }), "secureConnect", done);
}

function settle(socket, event, done) {
  socket.once("error", done).once(event, () => done(null, socket.off("error", done)));
}

// A server that the job runs itself comes first.
function connect(target, done) {
  const { protocol, hostname, port } = target;
  if (!/^(localhost|127\.[\d.]+|::1)$/.test(hostname)) {
    return viaBroker(target, done);
  }
  const own = require("net").connect(port || (protocol === "http:" ? 80 : 443), hostname);
  settle(own, "connect", (error) => {
    if (error) {
      return viaBroker(target, done);
    }
    return protocol === "http:" ? done(null, own) : secure(own, hostname, done);
  });
}

// Node exports no Agent, and loads it only when it is first needed, which most programs never do.
const original = global.fetch;
let isRouted = false;
if (original) {
  global.fetch = function fetch(...args) {
    if (!isRouted) {
      isRouted = true;
      new Headers();
      const key = Symbol.for("undici.globalDispatcher.1");
      const Agent = Object(global[key]).constructor;
      if (Agent.name === "Agent") {
        global[key] = new Agent({ connect });
      }
    }
    return original(...args);
  };
}
