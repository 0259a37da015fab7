package tools

import (
	"fmt"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/sandbox"
)

func TestAFailedTestRaisesNoQuestionAboutItsBrowsersOwnHosts(t *testing.T) {
	for _, tt := range []struct {
		host, output string
		questions    int
	}{
		{"update.googleapis.com", "FAIL: no button", 0},
		{"accounts.google.com", "cannot reach accounts.google.com", 1},
		{"storage.googleapis.com", "FAIL: no button", 1},
	} {
		user, log := &envUser{}, &check.Log{}
		fmt.Fprintln(log, tt.output)
		refused := []sandbox.Refusal{{Kind: sandbox.RefusedHost, Subject: tt.host, Entry: tt.host}}
		_, err := (&Shell{Approver: user}).widen(t.Context(), event.Origin{}, RunArgs{}, outcome{failed: true, refusals: refused, log: log})
		if err != nil || user.asked != tt.questions {
			t.Errorf("%s: %d questions and %v, want %d", tt.host, user.asked, err, tt.questions)
		}
	}
}
