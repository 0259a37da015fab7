package project

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/testkit/testrepo"
)

func TestATestCommandThatCannotStartIsKnownOnceItIsLearnt(t *testing.T) {
	checkout := testrepo.New(t, testrepo.Files{"test.sh": "echo 'this requires cgo'; exit 2\n"})
	repo, err := workspace.Open(t.Context(), checkout.Dir, workspace.Options{
		StateDir: filepath.Join(checkout.Home, "state"), CacheDir: filepath.Join(checkout.Home, "cache"), Env: checkout.Env,
	})
	if err != nil {
		t.Fatal(err)
	}
	p := New(Options{Repo: repo, Sandbox: sandbox.New(sandbox.Options{Env: checkout.Env}), Timeout: time.Hour})
	if !p.confined() {
		t.Skip("this machine has no sandbox")
	}
	defer p.Stop()
	p.startLimit = time.Hour // so that the load does not matter
	p.maxStartWait = time.Hour
	p.Learn(t.Context(), []Named{{"sleep 3000", Lint}, {"sh test.sh", Test}})
	if want := "`sh test.sh`: red (exit 2: this requires cgo)"; !strings.Contains(p.Note(), want) {
		t.Errorf("the note lacks %q:\n%s", want, p.Note())
	}
}

func TestABlockedLintIsNotCalledRed(t *testing.T) {
	run := Run{Result: check.Result{Verdict: check.Refused, Summary: "the sandbox refused pypi.org"}}
	if got, want := run.Problem(), "blocked (the sandbox refused pypi.org)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
