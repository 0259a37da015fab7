package ledger

import (
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
)

// toolUse is a call and a result of about so many tokens.
func toolUse(origin event.Origin, name, input string, tokens int) []event.Event {
	return []event.Event{
		origin.From(event.Message{From: event.Assistant, Calls: []event.Call{{ID: name + input, Name: name, Input: input}}}),
		origin.From(event.Message{From: event.Tool, CallID: name + input, Text: strings.Repeat("x", tokens*7/2)}),
	}
}

func TestWatch(t *testing.T) {
	type events = []event.Event
	var (
		brief    = worker.From(event.Brief{})
		revision = worker.From(event.Brief{Revision: true})
		diff     = worker.From(event.Diff{})
		sendBack = worker.From(event.Review{Findings: []event.Finding{{Blocks: true}}})
		approve  = worker.From(event.Review{Findings: []event.Finding{{Severity: "minor"}}})
		second   = event.Origin{Role: event.Implementer, Delegation: "d2"}
		read     = func(file string, tokens int) events { return toolUse(lead, "read", `{"files":["`+file+`"]}`, tokens) }
	)
	for _, tt := range []struct {
		name   string
		events events
		want   []string // the parts of the one warning, if there is one
	}{
		{"a large change with a question and a finding", slices.Concat(
			events{leads(0, 5000, 2000, 1000), brief, works("d1", 30_000, 100), worker.From(event.Progress{State: event.HasQuestions}),
				leads(5000, 3000, 500, 100), revision, works("d1", 31_000, 12_000), diff},
			toolUse(lead, "implement", "{}", 15_000),
			events{leads(8000, 16_000, 1000, 300), sendBack, works("d1", 45_000, 1000), diff, leads(24_000, 1500, 50, 200), approve}), nil},
		{"a one-line change", events{leads(0, 3000, 300, 300), brief, works("d1", 3000, 100), diff, leads(3000, 900, 200, 100), approve}, nil},
		{"a long brief with no work done yet", events{leads(0, 3000, 0, 9000), brief, works("d1", 12_000, 50),
			worker.From(event.Progress{State: event.HasQuestions}), leads(3000, 9000, 100, 100), revision}, nil},
		{"one of two briefs is still out", events{leads(0, 3000, 0, 9000), brief, second.From(event.Brief{}), works("d1", 5000, 50), diff}, nil},
		{"the implementer reads a lot", toolUse(worker, "read", "{}", 90_000), nil},
		{"much reading, over two requests", slices.Concat(read("a.go", 30_000), events{lead.From(event.Request{})}, read("b.go", 30_000)), nil},

		{"reviews cost more than the work", slices.Concat(
			events{leads(0, 3000, 300, 300), brief, works("d1", 3000, 300), diff}, toolUse(lead, "implement", `{"spec":"rename"}`, 20_000),
			events{leads(3000, 20_000, 3000, 100), sendBack, diff, approve}),
			[]string{"losing money: $0.48 so far", "estimated $0.07", `implement rename (20.0k tokens)`}},
		{"a dear brief gets stuck", events{leads(0, 3000, 0, 9000), brief, works("d1", 12_000, 50), worker.From(event.Progress{State: event.Stuck})},
			[]string{"losing money"}},
		{"swelling", slices.Concat(read("tiny.go", 10), read("a.go", 14_000), read("b.go", 25_000), read("c.go", 13_000), read("d.go", 9000)),
			[]string{"swelling: about 52.0k", `results: read b.go (25.0k tokens); read a.go (`}},
		{"bouncing", events{brief, sendBack, revision, sendBack, sendBack, second.From(event.Brief{Revision: true})},
			[]string{"d1 has gone back to the implementer 3 times"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			l := capped(10)
			l.SetLead("anthropic", fable)
			w := NewWatch(l)
			var got []event.Notice
			for _, e := range tt.events {
				l.Restore(events{e})
				got = append(got, w.Observe(e)...)
			}
			if len(got) != min(1, len(tt.want)) {
				t.Fatalf("warnings = %+v, want %q", got, tt.want)
			}
			for _, part := range tt.want {
				if !got[0].Warning || !strings.Contains(got[0].Text, part) {
					t.Errorf("got %+v, want a warning that says %q", got[0], part)
				}
			}
		})
	}
}
