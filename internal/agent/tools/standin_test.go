package tools

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/sandbox"
)

// envUser has one .env file, and says yes when asked for it.
type envUser struct{ asked int }

func (u *envUser) Suspects(string) (envFiles, others []string) { return []string{".env"}, nil }

func (u *envUser) RevealEnvFiles(dir string) error {
	return os.WriteFile(filepath.Join(dir, ".env"), []byte("real\n"), 0o600)
}

func (u *envUser) Allowed(access event.Access) []string {
	if access == event.AccessEnvFiles && u.asked > 0 {
		return []string{"true"}
	}
	return nil
}

func (u *envUser) Approve(context.Context, event.Need) error {
	u.asked++
	return nil
}

func TestACommandRunsAgainOnceTheRealEnvFilesAreApproved(t *testing.T) {
	const command = "grep real .env"
	for _, asCheck := range []bool{false, true} {
		user := &envUser{}
		shell := &Shell{
			Sandbox: sandbox.New(sandbox.Options{Tier: sandbox.None, Env: []string{"PATH=" + os.Getenv("PATH")}}),
			Timeout: time.Minute, Unconfined: true, CanAsk: true, Approver: user, SecretFiles: user,
		}
		view := readOnlyUse{Root: t.TempDir(), Copy: t.TempDir(), Scratch: t.TempDir()}
		if asCheck {
			result, err := shell.Check(t.Context(), view, event.Origin{}, event.Acceptance{Command: command}, nil)
			if err != nil || result.Verdict != check.Passed {
				t.Errorf("the check's verdict is %v: %v", result.Verdict, err)
			}
		} else {
			result, err := shell.Run(t.Context(), view, event.Origin{}, RunArgs{Command: command}, &Logs{})
			if err != nil || !strings.HasPrefix(result.Text, "exit 0") {
				t.Errorf("the command gave %q: %v", result.Text, err)
			}
		}
		if user.asked != 1 {
			t.Errorf("the user was asked %d times, want once", user.asked)
		}
	}
}

// noUser is an envUser who cannot be asked.
type noUser struct{ envUser }

func (*noUser) Approve(context.Context, event.Need) error { return &event.Denied{} }

func TestATestThatAStandInFailsIsNeverExcused(t *testing.T) {
	user := &noUser{}
	shell := &Shell{
		Sandbox: sandbox.New(sandbox.Options{Tier: sandbox.None, Env: []string{"PATH=" + os.Getenv("PATH")}}),
		Timeout: time.Minute, Unconfined: true, CanAsk: true, Approver: user, SecretFiles: user,
	}
	view := readOnlyUse{Root: t.TempDir(), Copy: t.TempDir(), Scratch: t.TempDir()}
	a := event.Acceptance{Command: `printf -- '--- FAIL: TestLogin (0.00s)\nFAIL\nFAIL\tapp\t0.1s\n'; exit 1`, NoNewFailures: true}
	result, err := shell.Check(t.Context(), view, event.Origin{}, a, nil)
	if err != nil || result.Verdict != check.Refused || !strings.Contains(result.Summary, "--allow-env-files") {
		t.Errorf("got the verdict %s (%s) and %v, want a refusal that names the flag", result.Verdict, result.Summary, err)
	}
}

// readOnlyUse is a copy that the tests' commands do not change.
type readOnlyUse sandbox.View

func (v readOnlyUse) View() sandbox.View { return sandbox.View(v) }

func (readOnlyUse) Mark(context.Context) func(context.Context) (bool, error) {
	return func(context.Context) (bool, error) { return true, nil }
}
