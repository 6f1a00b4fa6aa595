// An OpenID provider on loopback, for the server's tests. It prints its address.
//
// A person signs in by typing `NAME` or `NAME:GROUP,GROUP`. A test changes its behaviour by posting JSON to /control:
// `claims` are put into each ID token, `forge` signs those with an unknown key, and `rotate` replaces the key.
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";

import { SignJWT, decodeJwt, exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";

/** @type {Map<string, string[]>} */
const groups = new Map();
/** @type {{ claims?: object, forge?: boolean, rotate?: boolean }} */
let control = {};
/** @type {Awaited<ReturnType<typeof newProvider>>} */
let current;

async function newKey() {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  return { privateKey, kid: `key-${Date.now()}` };
}

/** @param {string} issuer */
async function newProvider(issuer) {
  const key = await newKey();
  const provider = new Provider(issuer, {
    clients: [{ client_id: "hookgate", client_secret: process.argv[2], redirect_uris: [process.argv[3]] }],
    jwks: { keys: [{ ...(await exportJWK(key.privateKey)), kid: key.kid }] },
    cookies: { keys: [process.argv[2]] },
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups: groups.get(sub) }),
    }),
  });
  provider.use(async (context, next) => {
    await next();
    if (context.body?.id_token && (control.claims || control.forge)) {
      const { privateKey } = control.forge ? await newKey() : key;
      const token = new SignJWT({ ...decodeJwt(context.body.id_token), ...control.claims });
      context.body.id_token = await token.setProtectedHeader({ alg: "RS256", kid: key.kid }).sign(privateKey);
    }
  });
  return { provider, handle: provider.callback() };
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
async function signIn(request, response) {
  const { provider } = current;
  if (request.method === "GET") {
    response.setHeader("content-type", "text/html");
    response.end('<link rel="icon" href="data:,"><form method="post"><input name="who"><button>Go</button></form>');
    return;
  }
  const { params } = await provider.interactionDetails(request, response);
  const [accountId, list] = String(new URLSearchParams(await text(request)).get("who")).split(":");
  groups.set(accountId, list?.split(",") ?? []);
  const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
  grant.addOIDCScope(String(params.scope));
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const server = createServer(async (request, response) => {
  if (request.url === "/control") {
    control = /** @type {typeof control} */ (await json(request));
    current = control.rotate ? await newProvider(current.provider.issuer) : current;
    response.end();
  } else if (request.url?.startsWith("/interaction/")) {
    await signIn(request, response);
  } else {
    current.handle(request, response);
  }
});
server.listen(0, "127.0.0.1", async () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  current = await newProvider(`http://127.0.0.1:${port}`);
  console.log(`issuer ${current.provider.issuer}`);
});
