package orchestrator

import (
	"strings"
	"testing"

	"bungyo/internal/fakellm"
)

func TestACompactionKeepsWhatWasSaidAndDecided(t *testing.T) {
	// filling is a turn after which the conversation nearly fills the window.
	filling := func(turn fakellm.Turn) fakellm.Turn {
		turn.Think = 21_000
		return turn
	}
	long := strings.Repeat("It is wrong. ", 100) + "The end of the finding."
	for _, tt := range []struct {
		name  string
		turns func(h *harness) []fakellm.Turn
		has   []string
	}{
		{"the brief, its next steps and its decisions", func(*harness) []fakellm.Turn {
			return []fakellm.Turn{filling(briefTurn("then the docs"))}
		}, []string{"You briefed d1: Add a flag.", "You left for after d1: then the docs", "- Flags are long.", "d1" + showAgainNote}},
		{"a long finding, with its place", func(*harness) []fakellm.Turn {
			return []fakellm.Turn{briefTurn(""), filling(faultTurn(long))}
		}, []string{"a.go:7: " + long}},
		{"the user's words, and the findings that they held back", func(h *harness) []fakellm.Turn {
			return []fakellm.Turn{briefTurn(""), h.saying("mind the docs", filling(faultTurn("Off by one.")))}
		}, []string{"The user (1): mind the docs", "Off by one."}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			turns := tt.turns(h)
			h.play(append(turns, acceptTurn())...)
			h.options.OneConversation = true // or a branch would make the room
			h.options.Model.Traits.Window = 28_000
			h.run("add a flag")
			wantText(t, h.prompt(len(turns)), append(tt.has, "The user (1): add a flag", goOnMessage), nil)
		})
	}
}

func TestCompactingByHand(t *testing.T) {
	for _, tt := range []struct {
		name      string
		before    func(h *harness)
		wantError string
	}{
		{"an empty session", func(*harness) {}, "nothing to compact"},
		{"a plan that waits", func(h *harness) {
			h.work.postpones = true
			h.run("add a flag")
		}, "work is under way"},
		{"an answered request", func(h *harness) { h.run("add a flag") }, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			h.play(briefTurn(""), acceptTurn(), fakellm.Say("You are welcome."))
			tt.before(h)
			err := h.open().Compact(t.Context())
			if tt.wantError != "" {
				if err == nil || !strings.Contains(err.Error(), tt.wantError) {
					t.Errorf("got %v, want an error with %q", err, tt.wantError)
				}
				return
			}
			h.must(err)
			h.run("thanks")
			wantText(t, h.sent(2).Seen, []string{"The user (1): add a flag", "You: It is done.", "thanks"}, []string{"diff number", goOnMessage})
		})
	}
}
