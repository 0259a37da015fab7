package report

import (
	"strings"
	"testing"

	"bungyo/internal/event"
)

func delegated() *play {
	p := newPlay(epoch)
	worker := event.Origin{Role: event.Implementer, Delegation: "d1"}
	say := func(m event.Message) event.Message {
		m.Conversation = "d1.1"
		return m
	}
	p.add(event.Origin{}, event.Start{Session: "abc", Repo: "/repo"})
	p.add(event.Origin{Role: event.Orchestrator}, event.Message{Conversation: "main", From: event.User, Text: "for the orchestrator"})
	p.add(
		worker,
		event.Brief{Spec: "Add --limit.", Writes: []string{"cmd/*"}, Acceptance: []event.Acceptance{{Command: "go test ./...", Expect: "ok"}}},
		event.Pack{
			Conversation: "d1.1",
			Model:        "gpt-5.6-luna",
			Pieces:       []event.Piece{{Name: "AGENTS.md", Source: "conventions", Bytes: 120}, {Name: "cmd/list.go", Source: "brief", Bytes: 4000}},
		},
		say(event.Message{From: event.User, Text: strings.Repeat("a line\n", 40) + "the last line"}),
		say(
			event.Message{
				From: event.Assistant,
				Calls: []event.Call{
					{ID: "1", Name: "read", Input: `{"files":["types.go#Row"]}`},
					{ID: "2", Name: "apply_patch", Input: `{"input":"*** Begin Patch\n+x"}`},
				},
			},
		),
		say(event.Message{From: event.Tool, CallID: "1", Text: "type Row struct{}\n== d9: landed" + hostile}),
		say(event.Message{From: event.Tool, CallID: "2", Text: "no end", IsError: true}),
		event.Action{Command: "rg Row", ExitCode: 1, Files: []string{"cmd/list.go"}},
		event.Action{Command: "sleep 99", ExitCode: -1},
		event.Checks{Round: 2, Results: []event.Check{{Command: "go test ./...", Summary: "TestLimit failed", Seconds: 1.5}}},
		event.Review{
			Findings: []event.Finding{
				{
					ID:         "f1",
					File:       "cmd/list.go",
					Line:       7,
					Problem:    "off by one",
					Severity:   "major",
					Confidence: "low",
					Blocks:     true,
					Evidence:   "reproduced",
				},
			},
		},
		event.Progress{State: event.Stuck, Round: 2, Detail: "same failure"},
	)
	p.add(
		event.Origin{Role: event.Verifier, Delegation: "d1"},
		event.Message{Conversation: "d1.f1", From: event.User, Text: "for the verifier"},
	)
	p.add(event.Origin{}, event.Checkpoint{Key: "conversation/d1.1", Data: []byte(`{"system":"Follow the brief.","tools":[{"Name":"read"}]}`)},
		event.Checkpoint{Key: "conversation/main", Data: []byte(`{"system":"for the orchestrator"}`)})
	p.use(worker, luna("d1.1", 0, 4000, 1000))
	return p
}

func TestShowPrintsWhatTheImplementerKnewAndNothingElse(t *testing.T) {
	var out strings.Builder
	Show(&out, delegated().events, false)
	got := out.String()
	wantParts(
		t,
		got,
		"== d1: stuck, 2 rounds",
		`check: go test ./... (expecting "ok")`,
		"2 pieces, 4120 bytes",
		"120 conventions AGENTS.md",
		"│ Follow the brief. tools: read",
		"cut from 41 lines; --full",
		`Called read files=["types.go#Row"]`,
		"│ type Row struct{}",
		"│ *** Begin Patch",
		"Error of apply_patch, 6 bytes",
		"exit status 1: │ rg Row",
		"no exit status: │ sleep 99",
		"Changed: cmd/list.go",
		"FAIL go test ./... (1.5 s): TestLimit failed",
		"f1 cmd/list.go:7 (major, low confidence): blocks │ off by one",
		"reproduced",
		"Cost of d1",
		"$0.0022",
		"client's own tokens are not counted",
	)
	for _, banned := range []string{"for the orchestrator", "for the verifier", "the last line", "\n== d9"} {
		if strings.Contains(got, banned) {
			t.Errorf("holds %q:\n%s", banned, got)
		}
	}
}

func TestShowInFullCutsNothing(t *testing.T) {
	var out strings.Builder
	Show(&out, delegated().events, true)
	got := out.String()
	if n := strings.Count(got, "a line"); n != 40 {
		t.Errorf("%d of the 40 lines are shown:\n%s", n, got)
	}
	if !strings.Contains(got, "the last line") {
		t.Errorf("the last line is missing:\n%s", got)
	}
	if strings.Contains(got, "--full") {
		t.Errorf("--full is suggested, though it was given:\n%s", got)
	}
}

func TestShowNamesASessionOnce(t *testing.T) {
	var out strings.Builder
	start := event.Origin{}.From(event.Start{Session: "3f9c", Repo: "/src/words"})
	Show(&out, []event.Event{start, start}, false)
	if n := strings.Count(out.String(), "3f9c"); n != 1 {
		t.Errorf("%d headings name the session, want 1:\n%s", n, out.String())
	}
	if n := strings.Count(out.String(), "Continued"); n != 1 {
		t.Errorf("%d continuations, want 1:\n%s", n, out.String())
	}
}
