package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// binary is bungyo, built once for all tests.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bungyo-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "bungyo")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "bungyo").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building bungyo: %v\n%s", err, out))
	}
	m.Run()
}

// A world is a scratch repository and HOME, and the scripted models that bungyo finds there.
type world struct {
	*testrepo.Repo
	server *fakellm.Server
	t      testing.TB
}

// commandsMade counts the commands that tests have made. A script reads it, because the race detector cannot
// otherwise see that a model's turn comes after all that its test did to start bungyo.
var commandsMade atomic.Int64

// newWorld fails the test, when it ends, if the models were sent an invalid request.
func newWorld(t testing.TB, files testrepo.Files, cast fakellm.Cast) *world {
	t.Helper()
	server, err := fakellm.Start(func(r *fakellm.Request) fakellm.Turn {
		commandsMade.Load()
		return cast.Play(r)
	})
	if err != nil {
		t.Fatal(err)
	}
	w := &world{testrepo.New(t, files), server, t}
	w.Env = append(w.Env, server.Env()...)
	t.Cleanup(func() {
		server.Close()
		for _, violation := range server.Violations() {
			t.Errorf("the models were sent an invalid or unexpected request: %s", violation)
		}
	})
	return w
}

// command returns bungyo with a cleared environment. It is killed if it hangs.
func (w *world) command(args ...string) *exec.Cmd {
	commandsMade.Add(1)
	ctx, cancel := context.WithTimeout(w.t.Context(), 5*time.Minute)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = w.Dir
	cmd.Env = w.Env
	return cmd
}

// An outcome is what one bungyo process did. Events and the result are set if it printed JSON Lines.
type outcome struct {
	exit           int
	stdout, stderr string
	events         []event.Event
	event.Result
	t testing.TB
}

// start starts a command, and returns the way to wait for its outcome.
func (w *world) start(cmd *exec.Cmd) (wait func() outcome) {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	return func() outcome {
		w.t.Helper()
		if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
			w.t.Fatal(err)
		}
		o := outcome{exit: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String(), t: w.t}
		for line := range strings.Lines(o.stdout) {
			var e event.Event
			if json.Unmarshal([]byte(line), &e) == nil && e.Body != nil {
				o.events = append(o.events, e)
				o.Result, _ = e.Body.(event.Result)
			}
		}
		return o
	}
}

// bungyo runs a command to its end.
func (w *world) bungyo(args ...string) outcome {
	w.t.Helper()
	return w.start(w.command(args...))()
}

// run is `bungyo run --json`, with a request that no script cares about.
func (w *world) run(flags ...string) outcome {
	w.t.Helper()
	return w.bungyo(slices.Concat([]string{"run", "--json"}, flags, []string{"make the change"})...)
}

// exits stops the test unless the process ended with this status.
func (o outcome) exits(want int) outcome {
	o.t.Helper()
	if o.exit != want {
		o.t.Fatalf("exit status %d, want %d\n%s\n%s", o.exit, want, o.stdout, o.stderr)
	}
	return o
}

// all returns the bodies of one type among a run's events.
func all[B event.Body](o outcome) []B {
	var bodies []B
	for _, e := range o.events {
		if body, ok := e.Body.(B); ok {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// A tool that only one role is offered tells its requests from the others'.
const (
	orchestrator = "implement"
	implementer  = "dispute"
	scout        = "report"
	verifier     = "verdict"
)

// requests returns what a role was sent, in order.
func (w *world) requests(role string) []*fakellm.Request {
	return slices.DeleteFunc(w.server.Requests(), func(r *fakellm.Request) bool { return !r.Offers(role) })
}

// told returns what was new to a role in its nth request, counted from 0.
func (w *world) told(role string, n int) string {
	w.t.Helper()
	requests := w.requests(role)
	if n >= len(requests) {
		w.t.Fatalf("the role with the %s tool had %d requests, want over %d", role, len(requests), n)
	}
	return requests[n].Newest
}

// holds fails the test unless the file has exactly this content.
func (w *world) holds(path, want string) {
	w.t.Helper()
	if got := w.Read(path); got != want {
		w.t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

// clean fails the test if the checkout differs from its last commit.
func (w *world) clean() {
	w.t.Helper()
	if status := w.Git("status", "--porcelain"); status != "" {
		w.t.Errorf("the checkout has changed:\n%s", status)
	}
}

func contains(t testing.TB, what, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, text)
		}
	}
}

func lacks(t testing.TB, what, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("%s holds %q:\n%s", what, bad, text)
		}
	}
}
