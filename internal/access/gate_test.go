package access

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"bungyo/internal/event"
)

// A bench is a gate with a scripted user, and its record.
type bench struct {
	*Gate
	prompts []event.Prompt
	unheard bool
	// typesAtPrompt has the user say something while a prompt is open.
	typesAtPrompt bool

	mu     sync.Mutex
	events []event.Event
}

func newCheckout(t *testing.T) string {
	root := filepath.Join(t.TempDir(), "repo")
	must(t, os.MkdirAll(filepath.Join(root, ".git"), 0o755))
	must(t, os.WriteFile(filepath.Join(root, ".git", "HEAD"), nil, 0o644))
	return root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newBench returns a gate whose user always gives one answer. With nil, there is no user.
func newBench(t *testing.T, settings Entries, decision *event.Decision) *bench {
	b := &bench{}
	options := Options{Settings: settings, Answers: AnswersAbout(newCheckout(t), t.TempDir())}
	if decision != nil {
		options.Ask = func(_ context.Context, p event.Prompt) (event.Decision, error) {
			b.prompts = append(b.prompts, p)
			if b.typesAtPrompt {
				b.unheard = true
			}
			return *decision, nil
		}
	}
	b.Gate = New(options)
	b.begin(false)
	return b
}

func (b *bench) begin(plan bool) {
	b.Begin(Run{Record: b, Emit: b.emit, Redact: func(s string) string { return s }, Unheard: func() bool { return b.unheard }, Plan: plan})
}

func (b *bench) emit(events ...event.Event) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, events...)
	return nil
}

func (b *bench) Events(...string) ([]event.Event, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.events), nil
}

func (b *bench) Messages(string) ([]event.Message, error) { return nil, nil }

func (b *bench) Checkpoints(string) (map[string]json.RawMessage, error) {
	saved := map[string]json.RawMessage{}
	events, _ := b.Events()
	for _, e := range events {
		if c, ok := e.Body.(event.Checkpoint); ok {
			saved[c.Key] = c.Data
		}
	}
	return saved, nil
}

// try reports whether an act was done, and stores its outcome as a caller would.
func (b *bench) try(t *testing.T, act Act) (done bool, denied *event.Denied) {
	ended, err := b.Pass(t.Context(), act, func(string) (string, error) {
		done = true
		return "exit 0", nil
	})
	denied, _ = errors.AsType[*event.Denied](err)
	if denied == nil {
		must(t, err)
	}
	must(t, b.emit(ended...))
	return done, denied
}

func commandCall(line, call string) Act {
	return Act{Need: event.Need{Access: event.AccessCommand, Subject: line, SingleUse: true}, External: true, Call: call}
}

func createCall(arguments, call string) Act {
	return Act{Need: event.Need{Access: event.AccessTool, Subject: "tracker/create"}, External: true, Call: call, Arguments: arguments}
}

var (
	yes    = &event.Decision{Yes: true}
	no     = &event.Decision{}
	always = &event.Decision{Yes: true, Always: true}
)

func TestAnAnswerLastsAsLongAsItSays(t *testing.T) {
	database := event.Need{Access: event.AccessHost, Subject: "localhost:5432"}
	push := event.Need{Access: event.AccessCommand, Subject: "git push", SingleUse: true}
	unconfined := event.Need{Access: event.AccessUnconfined, Subject: "ls", SingleUse: true}
	const requests, parallel = 2, 4
	for name, tt := range map[string]struct {
		need     event.Need
		decision *event.Decision
		prompts  int
	}{
		"yes":                          {database, yes, requests},
		"no":                           {database, no, requests},
		"always":                       {database, always, 1},
		"yes to a command":             {push, yes, requests * parallel},
		"no to a command":              {push, no, requests},
		"always for a command":         {push, always, 1},
		"always where none is offered": {unconfined, always, requests * parallel},
	} {
		b := newBench(t, nil, tt.decision)
		for range requests {
			var needs sync.WaitGroup
			for range parallel {
				needs.Go(func() {
					if err := b.Approve(t.Context(), tt.need); (err == nil) != tt.decision.Yes {
						t.Errorf("%s: Approve returned %v", name, err)
					}
				})
			}
			needs.Wait()
			b.EndRequest()
		}
		if len(b.prompts) != tt.prompts {
			t.Errorf("%s: %d prompts, want %d", name, len(b.prompts), tt.prompts)
		}
	}
}

func TestAYesToACheckIsNoPrefix(t *testing.T) {
	b := newBench(t, nil, yes)
	for _, line := range []string{"git status", "git status", "git status -s"} {
		must(t, b.Approve(t.Context(), event.Need{Access: event.AccessCommand, Subject: line}))
	}
	if len(b.prompts) != 2 {
		t.Errorf("%d prompts, want one for each different line", len(b.prompts))
	}
}

func TestTheFlagOfADenialAllowsThatActAndNoMore(t *testing.T) {
	for _, tt := range []struct {
		access        event.Access
		subject, want string
	}{
		{event.AccessCommand, "git add . && git commit -m x", "--allow-commands 'git add,git commit'"},
		{event.AccessCommand, "git clean -n", "--allow-commands 'git add,git clean -n (exactly)'"},
		{event.AccessCommand, "echo $HOME", ""},
		{event.AccessHost, "example.com:443", "--allow-hosts example.com:443"},
		{event.AccessHost, "*.com:443", ""},
		{event.AccessHost, "localhost:pg", ""},
		{event.AccessTool, "docs/search", "--allow-tools docs/search"},
		{event.AccessTool, "docs/search,tracker", ""},
		{event.AccessEnvFiles, "the real .env", "--allow-env-files"},
	} {
		b := newBench(t, Entries{event.AccessCommand: {"git add"}}, nil)
		if _, denied := b.try(t, Act{Need: event.Need{Access: tt.access, Subject: tt.subject}}); denied == nil || denied.Flag != tt.want {
			t.Errorf("%s: got %+v, want a denial with the flag %q", tt.subject, denied, tt.want)
		}
	}
}

func TestAnUnknownKindIsNeverAllowed(t *testing.T) {
	const unknown = "allow_anything"
	b := newBench(t, Entries{unknown: {"x", On}}, always)
	if done, _ := b.try(t, Act{Need: event.Need{Access: unknown, Subject: "x"}}); done || len(b.Allowed(unknown)) > 0 || len(b.prompts) > 0 {
		t.Errorf("done is %t after %d prompts, and %q is allowed", done, len(b.prompts), b.Allowed(unknown))
	}
}

func TestAnEvaluationHasOnlyTheChoiceOfNoSandbox(t *testing.T) {
	for _, kind := range Kinds() {
		g := New(Options{Settings: Entries{kind.Setting: {On}}, Isolated: true})
		if got, want := len(g.Allowed(kind.Setting)) > 0, kind.Setting == event.AccessUnconfined; got != want {
			t.Errorf("%s is allowed: %t, want %t", kind.Setting, got, want)
		}
	}
}

func TestWhatRunsUnaskedIsTheMatchedForm(t *testing.T) {
	b := newBench(t, Entries{event.AccessCommand: {"git commit"}}, nil)
	const line = "git com\\\nmit -m \"a b\""
	_, err := b.Pass(t.Context(), commandCall(line, "1"), func(form string) (string, error) {
		if strings.ContainsAny(form, "\\\n\"") {
			t.Errorf("ran %q, want the words written afresh", form)
		}
		return "exit 0", nil
	})
	must(t, err)
}

func TestNewWordsAndPlanModeStopAnAct(t *testing.T) {
	allowed := Entries{event.AccessCommand: {"git push"}, event.AccessTool: {"tracker"}}
	reading := Act{Need: event.Need{Access: event.AccessTool, Subject: "tracker/get"}}
	page := Act{Need: event.Need{Access: event.AccessHost, Subject: "https://example.com", Filtered: true}}
	for _, tt := range []struct {
		name                         string
		act                          Act
		plan, unheard, typesAtPrompt bool
		want                         bool
	}{
		{name: "an allowed command", act: commandCall("git push", "1"), want: true},
		{name: "words before a command", act: commandCall("git push", "1"), unheard: true},
		{name: "words before a tool", act: createCall("{}", "1"), unheard: true},
		{name: "words before a page", act: page, unheard: true},
		{name: "words at the prompt", act: commandCall("git tag v1", "1"), typesAtPrompt: true},
		{name: "a command in plan mode", act: commandCall("git push", "1"), plan: true},
		{name: "a writing tool in plan mode", act: createCall("{}", "1"), plan: true},
		{name: "a reading tool in plan mode", act: reading, plan: true, want: true},
		{name: "a page in plan mode", act: page, plan: true, want: true},
	} {
		b := newBench(t, allowed, yes)
		b.begin(tt.plan)
		b.unheard = tt.unheard
		b.typesAtPrompt = tt.typesAtPrompt
		if done, denied := b.try(t, tt.act); done != tt.want {
			t.Errorf("%s: done is %t (%v), want %t", tt.name, done, denied, tt.want)
		}
		if denied := b.EndRequest(); len(denied) > 0 {
			t.Errorf("%s: the result would report %+v, which no approval gives", tt.name, denied)
		}
	}
}

func TestAnActThatMayHaveHappenedIsNotRepeatedUnasked(t *testing.T) {
	first := createCall(`{"title":"a"}`, "turn1/a")
	retry := createCall(`{"title":"a"}`, "turn2/a")
	other := createCall(`{"title":"b"}`, "turn2/b")
	killed := func(decision *event.Decision) *bench {
		b := newBench(t, Entries{event.AccessTool: {"tracker"}}, decision)
		_, err := b.Pass(t.Context(), first, func(string) (string, error) { return "done", nil }) // its end is never stored
		must(t, err)
		b.begin(false)
		return b
	}

	b := killed(nil)
	for _, act := range []Act{first, retry} {
		if done, denied := b.try(t, act); done || !denied.Interrupted || denied.Flag != "" {
			t.Errorf("%s: done is %t with %+v, want a denial that no flag lifts", act.Call, done, denied)
		}
	}
	if done, denied := b.try(t, other); !done {
		t.Errorf("a call with other arguments got %v", denied)
	}
	must(t, b.emit(event.Origin{}.From(event.Result{Denied: b.EndRequest()})))
	b.begin(false)
	if done, denied := b.try(t, retry); !done {
		t.Errorf("once the user had been told, a new call got %v", denied)
	}

	b = killed(yes)
	for _, act := range []Act{retry, createCall(`{"title":"a"}`, "turn3/a")} {
		if done, denied := b.try(t, act); !done {
			t.Errorf("%s: after a yes, got %v", act.Call, denied)
		}
		b.begin(false)
	}
	if len(b.prompts) != 1 || !strings.Contains(b.prompts[0].Text, "interrupted") || b.prompts[0].Always != "" {
		t.Errorf("the prompts are %+v, want one that tells of the interruption and offers no always", b.prompts)
	}
}

func TestAnInterruptedCommandIsNotRepeatedInOtherWords(t *testing.T) {
	b := newBench(t, Entries{event.AccessCommand: {"sh", "./do.sh"}}, nil)
	_, err := b.Pass(t.Context(), commandCall("sh do.sh", "turn1/a"), func(string) (string, error) { return "", nil })
	must(t, err)
	b.begin(false)
	if done, denied := b.try(t, commandCall("sh other.sh", "turn1/b")); !done {
		t.Errorf("a command from before the kill got %v", denied)
	}
	for _, line := range []string{"sh 'do.sh'", "./do.sh"} {
		if done, denied := b.try(t, commandCall(line, "turn2/a")); done || !denied.Interrupted {
			t.Errorf("%s: done is %t with %+v, want it held back", line, done, denied)
		}
	}
	must(t, b.emit(event.Origin{}.From(event.Result{Denied: b.EndRequest()})))
	if done, denied := b.try(t, commandCall("./do.sh", "turn3/a")); !done {
		t.Errorf("once the user had been told, it got %v", denied)
	}
}

func TestACheckpointOfFormat2CountsAsStarted(t *testing.T) {
	b := newBench(t, Entries{event.AccessCommand: {"git push"}}, nil)
	must(t, b.emit(event.Origin{}.From(event.Checkpoint{Key: "host-started/main/3/a", Data: []byte("true")})))
	if done, _ := b.try(t, commandCall("git push", "main/3/a")); done {
		t.Error("the command ran again")
	}
}

func TestARepositoryGetsOnlyWhatTheUserGrants(t *testing.T) {
	wish := Wish{Grant: Grant{event.AccessHost, "example.com"}}
	for _, tt := range []struct {
		wish          Wish
		decision      *event.Decision
		kept, allowed int
	}{
		{wish, nil, 0, 0},
		{wish, &event.Decision{Dismissed: true}, 0, 0},
		{wish, no, 1, 0},
		{wish, yes, 0, 1},
		{wish, always, 1, 1},
		{Wish{Grant: Grant{event.AccessUnconfined, On}}, always, 0, 0},
	} {
		b := newBench(t, nil, tt.decision)
		must(t, b.OpenRequest(t.Context(), []Wish{tt.wish}, b.emit))
		kept, err := b.options.Answers.Read()
		if allowed := b.Allowed(tt.wish.Access); len(kept) != tt.kept || len(allowed) != tt.allowed || err != nil {
			t.Errorf("%+v: kept %v (%v) and allowed %q", tt, kept, err, allowed)
		}
	}
}
