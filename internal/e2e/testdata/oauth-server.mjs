// Runs the OAuth example of MCP's TypeScript SDK, on loopback only. The example issues no refresh tokens and cannot
// revoke, so its provider is given both. The first token of a sign-in expires at once.
import net from "node:net";

const examples = process.argv[2] + "/dist/esm/examples/server/";
const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, done) {
  return listen.call(this, port, "localhost", done);
};

const provider = (await import(examples + "demoInMemoryOAuthProvider.js")).DemoInMemoryAuthProvider.prototype;
const { InvalidGrantError } = await import(process.argv[2] + "/dist/esm/server/auth/errors.js");
const grants = new Map();
const exchange = provider.exchangeAuthorizationCode;

function renewable(data, seconds) {
  const refresh_token = crypto.randomUUID();
  grants.set(refresh_token, data);
  return { access_token: data.token, token_type: "bearer", expires_in: seconds, refresh_token };
}

provider.exchangeAuthorizationCode = async function (...args) {
  return renewable(this.tokens.get((await exchange.apply(this, args)).access_token), 1);
};

provider.exchangeRefreshToken = async function (_client, refresh, _scopes, resource) {
  const old = grants.get(refresh);
  if (!grants.delete(refresh) || !this.validateResource(resource)) throw new InvalidGrantError("unknown");
  const data = { ...old, token: crypto.randomUUID() };
  this.tokens.delete(old.token);
  this.tokens.set(data.token, data);
  console.log("renewed");
  return renewable(data, 3600);
};

provider.revokeToken = async function () {
  this.tokens.clear();
  grants.clear();
};

await import(examples + "simpleStreamableHttp.js");
