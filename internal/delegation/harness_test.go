package delegation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/patch"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/testkit/testrepo"
)

var errInjected = errors.New("an injected failure")

// A harness runs the machine in this process on a real repository. Its worker
// appends lines to a file, and its check fails while any file says "broken".
type harness struct {
	t        *testing.T
	checkout *testrepo.Repo
	manager  *Manager
	options  Options

	// lines returns what the worker writes in its next turn.
	lines func() []string
	// answer is the user's answer to a prompt.
	answer func(event.Prompt) event.Decision
	// stored is called after events are stored. Its error stands for a crash at that point.
	stored func(events []event.Event) error
	// checking is called before each check, and may fail it.
	checking func() error

	// extension is that of the worker's files. With .txt they are prose, which needs no trial.
	extension string
	// blindTo reports whether the check passes with nonsense in place of a delegation's work.
	blindTo func(id string) bool
	// noticed holds the delegations whose nonsense has made the check fail.
	noticed sync.Map

	// runs counts the commands and checks.
	runs atomic.Int64

	// unheard says that the user has spoken.
	unheard atomic.Bool

	mu          sync.Mutex
	events      []event.Event
	checkpoints map[string]json.RawMessage
	// passed holds the content of each tree that the check has passed on.
	passed map[string]bool
	turns  int
}

func newHarness(t *testing.T) *harness {
	t.Helper()
	h := &harness{
		t:           t,
		checkout:    testrepo.New(t, testrepo.Files{"user.txt": "start\n"}),
		checkpoints: map[string]json.RawMessage{},
		passed:      map[string]bool{},
		lines:       func() []string { return []string{"a line"} },
		answer:      func(event.Prompt) event.Decision { return event.Decision{Yes: true} },
		stored:      func([]event.Event) error { return nil },
		extension:   ".txt",
		blindTo:     func(string) bool { return false },
		checking:    func() error { return nil },
	}
	home := h.checkout.Home
	repo, err := workspace.Open(t.Context(), h.checkout.Dir, workspace.Options{
		StateDir: filepath.Join(home, "state"), CacheDir: filepath.Join(home, "cache"), Env: h.checkout.Env,
	})
	h.must(err)
	h.options = Options{
		Showcase: &Showcase{},
		OutDir:   t.TempDir(), AttachedDir: t.TempDir(),
		Runtime:      &agent.Runtime{Record: h, Emit: h.emit, Redact: func(s string) string { return s }, Unheard: h.unheard.Load},
		Repo:         repo,
		Shell:        h,
		Worker:       h,
		Checkout:     source.Open(source.Options{Dir: repo.Root(), List: repo.Files}),
		Ask:          func(_ context.Context, p event.Prompt) (event.Decision, error) { return h.answer(p), nil },
		LockLanding:  func(context.Context) (func(), error) { return func() {}, nil },
		MaxRounds:    3,
		PageBytes:    100 << 10,
		Name:         "session",
		LandingsFile: filepath.Join(home, "landings.json"),
		PatchDir:     filepath.Join(home, "patches"),
	}
	h.restart()
	t.Cleanup(func() { h.manager.Close() })
	return h
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// restart opens the manager again from the record, with the current options.
func (h *harness) restart() {
	h.t.Helper()
	if h.manager != nil {
		h.manager.Close()
	}
	manager, err := Open(h.options)
	h.must(err)
	h.manager = manager
}

// call returns a call in a turn of its own.
func (h *harness) call() agent.Call {
	h.turns++
	return agent.Call{Key: agent.Key{Turn: fmt.Sprint("main/", h.turns), ID: "call"}, Detach: func() {}}
}

// deliver stores a result as the agent loop does, and returns its text.
func (h *harness) deliver(result agent.Result, err error) string {
	h.t.Helper()
	h.must(err)
	h.store(result.With)
	return result.Text
}

func (h *harness) implement(call agent.Call) (agent.Result, error) {
	return h.manager.Implement(h.t.Context(), call, event.Brief{
		Spec: "Add lines.", Writes: []string{"d*" + h.extension}, Acceptance: []event.Acceptance{{Command: "make test"}},
	})
}

// content returns all of a directory's text files as one string.
func (h *harness) content(dir string) string {
	names, _ := filepath.Glob(filepath.Join(dir, "*.*"))
	var all strings.Builder
	for _, name := range names {
		data, _ := os.ReadFile(name)
		fmt.Fprintf(&all, "# %s\n%s", filepath.Base(name), data)
	}
	return all.String()
}

// The record.

func (h *harness) emit(events ...event.Event) error {
	h.store(events)
	return h.stored(events)
}

func (h *harness) store(events []event.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range events {
		if c, ok := e.Body.(event.Checkpoint); ok {
			h.checkpoints[c.Key] = c.Data
		}
	}
	h.events = append(h.events, events...)
}

func (h *harness) Events(...string) ([]event.Event, error) { return nil, nil }

func (h *harness) Messages(conversation string) (messages []event.Message, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range h.events {
		if m, ok := e.Body.(event.Message); ok && m.Conversation == conversation {
			messages = append(messages, m)
		}
	}
	return messages, nil
}

func (h *harness) Checkpoints(prefix string) (map[string]json.RawMessage, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := maps.Clone(h.checkpoints)
	maps.DeleteFunc(found, func(key string, _ json.RawMessage) bool { return !strings.HasPrefix(key, prefix) })
	return found, nil
}

// savedRecord returns the record that the events save, if they save one.
func savedRecord(events []event.Event) (rec record) {
	for _, e := range events {
		if c, ok := e.Body.(event.Checkpoint); ok {
			rec, _ = decode(c.Data)
		}
	}
	return rec
}

// The worker.

func (h *harness) Name() string { return "scripted" }

func (h *harness) Window() int { return 0 }

func (h *harness) Work(ctx context.Context, job *Job) (Outcome, error) {
	lines := h.lines()
	if len(lines) == 0 {
		return Outcome{Questions: "Which lines?"}, nil
	}
	files, err := job.Files()
	if err != nil {
		return Outcome{}, err
	}
	name := job.Transcript.Origin.Delegation + h.extension
	content := ""
	if excerpts, err := files.Resolve(ctx, name); err == nil {
		content = strings.ReplaceAll(excerpts[0].Text, "broken\n", "")
	}
	_, edit, err := job.Apply(ctx, patch.Replace(name, "", content+strings.Join(lines, "\n")+"\n", false))
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Text: "Done."}, h.emit(edit.With...)
}

// The shell.

func (h *harness) Usable() error { return nil }

func (h *harness) AsksEachTime() bool { return false }

func (h *harness) Isolates() bool { return true }

// Runner notices nonsense, unless the check is blind to that delegation's work.
func (h *harness) Runner(view sandbox.View, origin event.Origin, _ event.Acceptance, limit time.Duration) check.Runner {
	return func(ctx context.Context, _ string, _ io.Writer) (sandbox.Result, error) {
		if _, ticking := ctx.Deadline(); ticking || limit <= 0 {
			h.t.Errorf("a trial's limit is %v, want one that starts only when its command has a turn at the cores", limit)
		}
		if h.blindTo(origin.Delegation) || !strings.Contains(h.content(view.Copy), check.Nonsense) {
			return sandbox.Result{}, nil
		}
		h.noticed.Store(origin.Delegation, true)
		return sandbox.Result{ExitCode: 1}, nil
	}
}

func (h *harness) Run(context.Context, tools.Copy, event.Origin, tools.RunArgs, *tools.Logs) (agent.Result, error) {
	h.runs.Add(1)
	return agent.Result{}, nil
}

func (h *harness) Check(
	_ context.Context,
	private tools.Copy,
	_ event.Origin,
	a event.Acceptance,
	baseline *check.Result,
) (check.Result, error) {
	h.runs.Add(1)
	if baseline != nil { // the baseline runs beside the worker, so it must not draw random numbers
		if err := h.checking(); err != nil {
			return check.Result{}, err
		}
	}
	content := h.content(private.View().Copy)
	result := check.Result{Acceptance: a, Verdict: check.Failed, Summary: "fail", Digest: content, Log: &check.Log{}}
	if !strings.Contains(content, "broken") {
		result.Verdict = check.Passed
		result.Summary = "pass"
		h.mu.Lock()
		defer h.mu.Unlock()
		h.passed[content] = true
	}
	return result, nil
}
