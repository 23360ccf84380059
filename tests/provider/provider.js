// oidc-provider on loopback, with new keys at each start. It prints its issuer, and then the path
// of each request.
//
//     node provider.js [PORT [KEY_ID [ISSUER]]]
//
// The client `ci` gets tokens with whatever `claims` it posts, as a CI's jobs would. At the login
// page of the client `desk`, a person is whoever the claims that they type say.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const installed = createRequire(new URL("../../build/tools/provider/", import.meta.url));
const { default: Provider } = await import(pathToFileURL(installed.resolve("oidc-provider")));

const LOGIN_PAGE = `<!doctype html><link rel="icon" href="data:,">
<form><label>Claims <input name="claims"></label></form>`;
const HOUR = 3600;

const [port = 0, keyId = randomUUID(), posingAs] = process.argv.slice(2);
const server = createServer().listen(Number(port), "127.0.0.1");
await once(server, "listening");
// To a browser, localhost is another site than the desk's 127.0.0.1.
const url = `http://localhost:${server.address().port}`;
const people = new Map();

function makeKey(type, options) {
  const { privateKey } = generateKeyPairSync(type, options);
  return { ...privateKey.export({ format: "jwk" }), kid: `${keyId}-${type}` };
}

// A native client may use any port of loopback.
const desk = { application_type: "native", redirect_uris: ["http://127.0.0.1/"] };
const provider = new Provider(posingAs ?? url, {
  jwks: { keys: [makeKey("rsa", { modulusLength: 2048 }), makeKey("ec", { namedCurve: "P-256" })] },
  clients: [
    { client_id: "desk", client_secret: "a secret: 100%", ...desk },
    { client_id: "public-desk", token_endpoint_auth_method: "none", ...desk },
    {
      client_id: "ci",
      client_secret: "ci",
      grant_types: ["client_credentials"],
      response_types: [],
    },
  ],
  claims: { email: ["email", "email_verified"], profile: ["groups"] },
  cookies: { keys: [randomUUID()] },
  pkce: { required: () => true },
  ttl: Object.fromEntries(
    ["AccessToken", "ClientCredentials", "Grant", "IdToken", "Interaction", "Session"].map(
      (kind) => [kind, HOUR],
    ),
  ),
  findAccount: (_, accountId) => ({ accountId, claims: () => people.get(accountId) }),
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: ({ oidc }) => ({
        scope: "",
        accessTokenFormat: "jwt",
        jwt: { sign: { alg: oidc.body.alg } },
      }),
    },
  },
  formats: {
    customizers: {
      jwt: ({ oidc }, _, { payload }) => Object.assign(payload, JSON.parse(oidc.body.claims)),
    },
  },
});

async function logIn(request, response, claims) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: claims.sub, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  people.set(claims.sub, claims);
  await provider.interactionFinished(request, response, {
    login: { accountId: claims.sub },
    consent: { grantId: await grant.save() },
  });
}

const handle = provider.callback();
server.on("request", (request, response) => {
  const { pathname, searchParams } = new URL(request.url, url);
  console.log(pathname);
  if (!pathname.startsWith("/interaction/")) handle(request, response);
  else if (searchParams.has("claims"))
    logIn(request, response, JSON.parse(searchParams.get("claims")));
  else response.setHeader("Content-Type", "text/html").end(LOGIN_PAGE);
});
console.log(url);
