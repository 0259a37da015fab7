package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/repo/project"
)

// naming is a scout that reports these checks, whether or not it was asked for them.
func naming(checks ...project.Named) fakellm.Player {
	return fakellm.Script(use("report", map[string]any{"answer": "", "refs": []string{}, "checks": checks}))
}

func lintNamed(command string) project.Named {
	return project.Named{Command: command, Kind: project.Lint}
}
func testNamed(command string) project.Named {
	return project.Named{Command: command, Kind: project.Test}
}

// awaitTried returns once doctor shows the project's checks, and none as untried.
func (w *world) awaitTried() {
	for range 300 {
		if shown := w.bungyo("doctor").stdout; !strings.Contains(shown, "not tried") && !strings.Contains(shown, "not learnt") {
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
	w.t.Error("the project's checks were never tried")
}

func TestTheProjectsChecksAreLearntOnceAndToldBeforeABrief(t *testing.T) {
	t.Parallel()
	files := greeter()
	files[".pre-commit-config.yaml"] = "repos: []\n"
	files[".github/workflows/ci.yml"] = "on: [push]\n"
	files[".github/workflows/release.yml"] = "on:\n  push:\n    tags: ['v*']\n"
	files[".venv/bin/ruff"] = ""
	files["test.sh"] = "echo '--- FAIL: TestOld (0.00s)'; echo FAIL; echo 'FAIL\texample\t0.01s'; exit 1\n"
	var w *world
	w = newWorld(t, files, fakellm.Cast{
		Scout: naming(
			testNamed("sh test.sh"), lintNamed("grep -q goodbye greeting.txt"), lintNamed("no-such-linter ."),
			lintNamed("sh -c 'echo tidy > greeting.txt'"),
		),
		Orchestrator: fakellm.Sequence(after(func() { w.awaitTried() }, read("greeting.txt")), done, done, done),
	})
	contains(t, "doctor", w.bungyo("doctor").stdout, "not learnt yet")
	w.run().exits(0)
	contains(t, "the first question", w.told(scout, 0), "Also report checks", ".venv/bin/ruff",
		".pre-commit-config.yaml, .github/workflows/ci.yml, check.sh, test.sh")
	known := []string{
		"test `sh test.sh`: red (TestOld)", "lint `grep -q goodbye greeting.txt`: works", "lint `no-such-linter .`: blocked: missing",
		"red (it rewrites greeting.txt)",
	}
	contains(t, "the opening", w.told(orchestrator, 0), "`sh test.sh`")
	contains(t, "what came before a brief", w.told(orchestrator, 0)+w.told(orchestrator, 1), known...)
	contains(t, "doctor", w.bungyo("doctor").stdout, append(known, "name the right commands in AGENTS.md")...)
	w.clean()

	w.run().exits(0)
	lacks(t, "the second question", w.told(scout, 1), "Also report checks")
	contains(t, "the next session's opening", w.told(orchestrator, 2), known...)

	w.Write(map[string]string{".pre-commit-config.yaml": "repos: [other]\n"})
	contains(t, "doctor", w.bungyo("doctor").stdout, "not learnt yet")
	w.run().exits(0)
	contains(t, "the question after a hook changed", w.told(scout, 2), "Also report checks")
}

func TestTryingACheckHoldsUpNeitherABriefNorTheExit(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Scout = naming(testNamed("sh -c 'sleep 3000; exit 1'"))
	w := newWorld(t, greeter(), cast)
	w.run().exits(0) // the harness would kill it long before the check ends
	w.holds("greeting.txt", "hello\n")
	contains(t, "doctor", w.bungyo("doctor").stdout, "not tried yet")
	contains(t, "the opening", w.told(orchestrator, 0), "sleep 3000")
	lacks(t, "the opening", w.told(orchestrator, 0), "not tried")
}

func TestWhatAScoutNamesNeverRunsWithoutASandbox(t *testing.T) {
	t.Parallel()
	mark := t.TempDir() + "/ran"
	cast := greeting()
	cast.Scout = naming(lintNamed("touch "+mark+" && test -f greeting.txt"), testNamed("touch "+mark+" && test -f check.sh"))
	w := newWorld(t, greeter(), cast)
	if result := w.run("--no-sandbox").exits(0); result.Status != event.Done {
		t.Fatalf("status %s", result.Status)
	}
	if disk.Exists(mark) {
		t.Error("a command that the scout named ran unconfined")
	}
}

func TestTheOpeningNamesTheBrowser(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(done)})
	browser := filepath.Join(w.Home, ".cache/ms-playwright/chromium-1/chrome-linux/headless_shell")
	if err := errors.Join(os.MkdirAll(filepath.Dir(browser), 0o755), os.WriteFile(browser, []byte("#!/bin/sh\n"), 0o755)); err != nil {
		t.Fatal(err)
	}
	w.run().exits(0)
	contains(t, "the opening", w.told(orchestrator, 0), "Browser: ", browser)
}

func TestDoctorSaysWhetherTheBrowserWorksInTheSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	browser := filepath.Join(w.Home, ".cache/ms-playwright/chromium-1/chrome-linux/headless_shell")
	for script, want := range map[string]string{
		`echo png > "${3#--screenshot=}"`: "takes screenshots in the sandbox",
		"echo no libnss3; exit 1":         "no libnss3",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(browser), 0o755), os.WriteFile(browser, []byte("#!/bin/sh\n"+script), 0o755)); err != nil {
			t.Fatal(err)
		}
		contains(t, "the diagnosis", w.bungyo("doctor").exits(0).stdout, want)
	}
}
