//go:build optin && linux

package e2e

import (
	"path/filepath"
	"testing"

	"bungyo/internal/fakellm"
)

// TestEditorPeers drives `bungyo acp` with the protocol's official TypeScript SDK, which checks each message against the schema.
func TestEditorPeers(t *testing.T) {
	dir := installPackages(t, "@agentclientprotocol/sdk@1.9.0", "zod@4.6.7")
	script, err := filepath.Abs("testdata/acp-client.mjs")
	if err != nil {
		t.Fatal(err)
	}
	converse := func(t *testing.T, cast fakellm.Cast, action string) (*world, string) {
		t.Parallel()
		w := newPeerWorld(t, cast, nil, nil)
		cmd := w.command()
		cmd.Path = "/usr/bin/env"
		cmd.Args = []string{"env", "node", script, filepath.Join(dir, "node_modules/@agentclientprotocol/sdk/dist/acp.js"), action}
		o := w.start(cmd)().exits(0)
		lacks(t, "the SDK's log", o.stderr, "Error", "Invalid")
		return w, o.stdout
	}
	t.Run("a change lands", func(t *testing.T) {
		w, shown := converse(t, greeting(), "wait")
		contains(t, "the client's output", shown, `"oldText":"goodbye\n"`, "available_commands_update", "usage_update", "stopped: end_turn")
		w.holds("greeting.txt", "hello\n")
	})
	t.Run("an approval is refused", func(t *testing.T) {
		w, shown := converse(t, fakellm.Cast{Orchestrator: fakellm.Sequence(onHost("git branch topic"), done)}, "wait")
		contains(t, "the client's output", shown, "asked: Run this command outside the sandbox?", "stopped: end_turn")
		contains(t, "the orchestrator's result", w.told(orchestrator, 1), "declined", "use a tag")
		if w.hasBranch("topic") {
			t.Error("the refused command ran")
		}
	})
	t.Run("a turn is cancelled", func(t *testing.T) {
		w, shown := converse(t, stalling(func() {}), "cancel")
		contains(t, "the client's output", shown, "stopped: cancelled")
		contains(t, "the sessions", w.bungyo("sessions").stdout, "interrupted")
		w.clean()
	})
}

// TestEditorPeersAcpx uses a client that starts `bungyo acp` anew for each of its commands.
func TestEditorPeersAcpx(t *testing.T) {
	for _, version := range []string{"0.1.15", "0.19.1"} {
		t.Run(version, func(t *testing.T) {
			keepsPlanMode(t, filepath.Join(installPackages(t, "acpx@"+version), "node_modules/.bin/acpx"))
		})
	}
}

func keepsPlanMode(t *testing.T, acpx string) {
	w := newWorld(t, greeter(), greeting())
	var shown string
	for _, args := range [][]string{{"sessions", "new"}, {"set-mode", "plan"}, {"prompt", "make it say hello"}} {
		cmd := w.command()
		cmd.Path = "/usr/bin/env"
		cmd.Args = append([]string{"env", "node", acpx, "--agent", binary + " acp", "--ttl", "1"}, args...)
		shown = w.start(cmd)().exits(0).stdout
	}
	contains(t, "the client's output", shown, "`/resume` carries it out")
	w.clean()
}
