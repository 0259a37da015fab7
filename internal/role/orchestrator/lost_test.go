package orchestrator

import (
	"testing"

	"bungyo/internal/delegation"
	"bungyo/internal/fakellm"
)

func TestADigestRepeatsWhatBecameOfLandedChanges(t *testing.T) {
	h := newHarness(t)
	h.play(briefTurn(""), acceptTurn(), fakellm.Say("Yes."))
	h.options.OneConversation = true
	h.run("add a flag")
	h.work.news = delegation.News{All: []string{"d1 is committed."}} // it was told before
	h.must(h.open().Compact(t.Context()))
	h.run("is it committed?")
	wantText(t, h.prompt(2), []string{"d1 is committed."}, nil)
}
