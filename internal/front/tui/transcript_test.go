package tui

import (
	"context"
	"strings"
	"testing"

	"bungyo/internal/event"
)

func TestTheTranscriptSaysEachThingOnce(t *testing.T) {
	scout, d2 := event.Origin{Role: event.Scout}, event.Origin{Delegation: "d2"}
	read := func(file string) event.Event {
		return scout.From(event.ToolUse{Kind: event.Reading, Title: "reading " + file, Output: "stray"})
	}
	files := []event.FileChange{{Path: "a.go", Added: 1}}
	for _, tt := range []struct {
		name        string
		events      []event.Event
		want, lacks string
	}{
		{"reads fold", []event.Event{read("a"), scout.From(event.ToolUse{Kind: event.Searching, Title: "searching for x"}), read("b"), read("a")},
			"· scout read a, b; searched for x", "stray"},
		{"a failed read says why", []event.Event{scout.From(event.ToolUse{Kind: event.Reading, Status: event.ToolFailed, Title: "reading a", Output: "no such file"})},
			"✗ scout reading a\n  │ no such file", "read a"},
		{"a no is not being stuck", []event.Event{d2.From(event.Progress{State: event.Stuck, Detail: event.DeclinedByUser})},
			"d2 did not land, because you said no", "stuck"},
		{"a note is left to the answer", []event.Event{d1.From(event.Review{Findings: []event.Finding{{File: "a.go", Problem: "vague"}}})},
			"a note, in the answer", "vague"},
		{"parallel work has titles", []event.Event{d1.From(event.Brief{Spec: "Parse."}), d2.From(event.Brief{Spec: "Print."}), d2.From(event.Review{})},
			"d2 review · Print. · no findings", "d2 is a task"},
		{"the first landing explains itself", []event.Event{d1.From(event.Diff{Files: files}), d1.From(event.Landed{Files: files}), d2.From(event.Landed{})},
			"d1 landed · in your files, not committed", "d2 landed ·"},
	} {
		s := scrollbackOf(80)
		for _, e := range tt.events {
			s.record(e, "")
		}
		s.printReads("")
		if got := bare(s.rows); !strings.Contains(got, tt.want) || strings.Contains(got, tt.lacks) {
			t.Errorf("%s: want %q and no %q in:\n%s", tt.name, tt.want, tt.lacks, got)
		}
	}
}

func TestABriefWithNoFieldsEndsWithItsSpec(t *testing.T) {
	s := scrollbackOf(80)
	s.record(d1.From(event.Brief{Spec: "Print them all.", Revision: true}), "")
	if got := bare(s.rows); !strings.HasSuffix(got, "Print them all.") {
		t.Errorf("the rows are %q", got)
	}
}

func TestTheReasonForAFailureIsTheBrightPart(t *testing.T) {
	s := scrollbackOf(80)
	s.record(d1.From(event.Checks{Round: 1, Results: []event.Check{{Command: "make", Summary: "fail: TestA"}}}), "")
	if row := s.rows[0]; !strings.Contains(row, bold.paint("fail: TestA")) || !strings.Contains(row, faint.paint("make")) {
		t.Errorf("the row is %q", row)
	}
}

func TestAResumedSessionLabelsItsTwoSums(t *testing.T) {
	f := &fake{script: func(_ context.Context, f *fake, _ Input) { f.spend(orchestrator, new(0.25)) }}
	f.bill = event.Bill{KnownUSD: 1, Lines: []event.BillLine{{Role: event.Orchestrator, CostUSD: new(1.0)}}}
	s := show(t, f)
	s.Type("go\r")
	s.Expect("whole session · orchestrator $1.25", "since resuming $0.25 of $5.00")
}

func TestEditingKeys(t *testing.T) {
	const paste, left = "\x1b[200~a\tb\x1b[201~", "\x1b[D"
	for _, tt := range []struct{ name, keys, sent string }{
		{"backspace takes a whole paste", "x" + paste + "\x7fy", "xy"},
		{"so does delete", "x" + paste + "\x01\x06\x1b[3~y", "xy"},
		{"and cutting a word, which ctrl+y undoes", "x " + paste + "\x17y \x19", "x y a\tb"},
		{"typing in a label goes after it", paste + left + left + "z", "a\tbz"},
		{"the neighbour of a paste stays", paste + paste + "\x7fz", "a\tbz"},
		{"cuts add up", "one 二 three\x17\x17\x01\x19 ", "二 three one"},
		{"ctrl+u and ctrl+y", "later\x15now \x19", "now later"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := show(t, &fake{})
			s.Type(tt.keys + "\r")
			s.expectCalls("open|run " + tt.sent)
		})
	}
}

func TestCtrlLClearsTheScreenAndKeepsTheInput(t *testing.T) {
	s := show(t, &fake{})
	s.Type("go\r")
	s.Expect("done", ready)
	s.Type("draft\x0c")
	s.Until("only the input", func() bool {
		s.Forget()
		return strings.HasPrefix(s.Text(), "\n› draft\n")
	})
	s.ExpectCaret("› draft")
	s.Type("\r")
	s.Expect("› draft\n\n  done")
}
