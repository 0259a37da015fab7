package check

import (
	"context"
	"fmt"
	"io"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

func TestABrowsersOwnHostsAreNoRefusalUnlessTheOutputNamesThem(t *testing.T) {
	for _, tt := range []struct {
		host, output string
		refusals     int
	}{
		{"update.googleapis.com", "FAIL: no button", 0},
		{"accounts.google.com", "cannot reach accounts.google.com", 1},
		{"storage.googleapis.com", "FAIL: no button", 1},
	} {
		run := func(_ context.Context, _ string, output io.Writer) (sandbox.Result, error) {
			fmt.Fprintln(output, tt.output)
			refused := sandbox.Refusal{Kind: sandbox.RefusedHost, Subject: tt.host, Entry: tt.host}
			return sandbox.Result{ExitCode: 1, Refusals: []sandbox.Refusal{refused}}, nil
		}
		got, err := Run(t.Context(), run, event.Acceptance{Command: "sh look.sh"}, nil)
		if err != nil || len(got.Refusals) != tt.refusals {
			t.Errorf("%s: refusals %v and error %v, want %d", tt.host, got.Refusals, err, tt.refusals)
		}
	}
}
