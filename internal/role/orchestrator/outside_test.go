package orchestrator

import (
	"testing"

	"bungyo/internal/event"
)

func TestADigestTellsOfEachOutsideActOnce(t *testing.T) {
	requests, err := pastRequests(recordOf(
		event.Request{Text: "Publish."},
		event.Outside{ID: "1", Subject: "git push"},
		event.Outside{ID: "2", Subject: "tracker/create", Arguments: `{"a":1}`},
		event.Outside{ID: "1", Subject: "git push", Outcome: "exit 0"},
	))
	if err != nil {
		t.Fatal(err)
	}
	const want = "The user (1): Publish.\n" +
		"Outside the sandbox, `tracker/create` {\"a\":1} was interrupted, and may have had its effect.\n" +
		"Outside the sandbox, `git push`: \"exit 0\""
	for _, open := range []bool{true, false} {
		if d := newDigest("You", requests, open); d.String() != want {
			t.Errorf("the digest is %q, want %q", d.String(), want)
		}
	}
}
