// Sends `bungyo acp` one prompt through the official TypeScript SDK, and prints what comes back.
// It refuses every approval, with a reason. Given "cancel", it cancels once the implementer's work has begun.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";

const [sdk, action] = process.argv.slice(2);
const acp = await import(sdk);
const bungyo = spawn("bungyo", ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
const stream = acp.ndJsonStream(Writable.toWeb(bungyo.stdin), Readable.toWeb(bungyo.stdout));

function refuse({ params }) {
  console.log("asked:", params.toolCall.title);
  const { optionId } = params.options.findLast((option) => option.kind === "reject_once");
  return { outcome: { outcome: "selected", optionId } };
}

async function converse(agent, session) {
  session.prompt("make the change");
  for (;;) {
    const message = await session.nextUpdate();
    if (message.kind === "stop") {
      console.log("stopped:", message.response.stopReason);
      return;
    }
    const { update, sessionId } = message.notification;
    console.log(JSON.stringify(update));
    if (action === "cancel" && update.entries?.[0]?.status === "in_progress") {
      await agent.notify(acp.methods.agent.session.cancel, { sessionId });
    }
  }
}

await acp
  .client({ name: "test" })
  .onRequest(acp.methods.client.session.requestPermission, refuse)
  .onRequest(acp.methods.client.elicitation.create, () => ({ action: "accept", content: { reason: "use a tag" } }))
  .connectWith(stream, async (agent) => {
    await agent.request(acp.methods.agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: { elicitation: { form: {} } } });
    await agent.buildSession(process.cwd()).withSession((session) => converse(agent, session));
  });
bungyo.stdin.end();
