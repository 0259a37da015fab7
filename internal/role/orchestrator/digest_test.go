package orchestrator

import (
	"strings"
	"testing"

	"bungyo/internal/event"
)

// recordOf returns a record that holds these bodies, all of d1.
func recordOf(bodies ...event.Body) *harness {
	h := &harness{}
	for _, body := range bodies {
		h.events = append(h.events, event.Origin{Delegation: "d1"}.From(body))
	}
	return h
}

func TestWhatADigestHolds(t *testing.T) {
	const plenty = 1 << 20
	filler := strings.Repeat("x", 2000)
	request := func(text string) event.Body { return event.Request{Text: text} }
	answer := func(text string) event.Body { return event.Answer{Text: text, Final: true} }
	for _, tt := range []struct {
		name         string
		bodies       []event.Body
		open         bool
		own, total   int
		has, lacks   []string
		wordsLeftOut bool
	}{
		{
			name: "older requests have less detail, and whole words",
			bodies: []event.Body{
				request(filler + " first"), event.Brief{Spec: "Old brief."}, answer(filler + " old end"),
				request("second"), event.Brief{Spec: "New brief."}, answer(filler + " new end"),
			},
			own: plenty, total: plenty,
			has: []string{filler + " first", "The user (2): second", "New brief.", "new end"}, lacks: []string{"Old brief.", "old end"},
		},
		{
			name:   "an answer belongs to the request that its question was about",
			bodies: []event.Body{request("go"), event.Question{Text: "Which?"}, event.Said{ID: "a", Text: "that"}, request("that")},
			open:   true, own: plenty, total: plenty,
			has: []string{"The user (1): go\nYou asked: Which?\nThe user (1): that"},
		},
		{
			name:   "a reason follows what was declined",
			bodies: []event.Body{request("go"), event.Said{Text: "too slow", Declined: "Land d1?"}, request("too slow"), answer("Done.")},
			own:    plenty, total: plenty,
			has: []string{"said no to: Land d1?\nThe user (1): too slow"}, lacks: []string{"undid"},
		},
		{
			name: "only the steps that no later brief took up outlast their request",
			bodies: []event.Body{
				request("go"), event.Brief{Spec: "One.", Next: "step two"}, event.Brief{Spec: "Two.", Next: "step three"},
				event.Brief{Spec: "Amended.", Revision: true}, answer("I stopped."), request("why?"), answer("No budget."),
			},
			own: plenty, total: plenty,
			has: []string{"step three"}, lacks: []string{"step two"},
		},
		{
			name: "next steps and findings outlast newer briefs",
			bodies: []event.Body{
				request("go"), event.Brief{Spec: filler, Next: "step two"}, event.Review{Findings: []event.Finding{{Problem: "Off by one."}}},
				event.Brief{Spec: filler, Revision: true},
			},
			open: true, own: 1000, total: plenty,
			has: []string{historyCutNote, "step two", "Off by one."}, lacks: []string{filler},
		},
		{
			name:   "the user's words outlast the model's",
			bodies: []event.Body{request(filler), answer("An answer of some length."), request("again")},
			open:   true, own: plenty, total: 2050,
			has: []string{filler, "again"}, lacks: []string{"An answer"},
		},
		{
			name:   "the words of an open request always stay",
			bodies: []event.Body{request("first"), answer("Done."), request(filler)},
			open:   true, own: plenty, total: 100,
			has: []string{filler}, lacks: []string{"first"}, wordsLeftOut: true,
		},
		{
			name: "an old attachment is only named",
			bodies: []event.Body{
				event.Request{Text: "see", Attachments: []event.Attachment{{Name: "ci.log", Text: "a panic"}}},
				event.Landed{Files: []event.FileChange{{Path: "a.go"}}}, answer("Done."), event.Undone{},
			},
			own: plenty, total: plenty,
			has: []string{`"ci.log"`, "d1 was accepted: a.go", "The user undid d1."}, lacks: []string{"a panic"},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			requests, err := pastRequests(recordOf(tt.bodies...))
			if err != nil {
				t.Fatal(err)
			}
			d := newDigest("You", requests, tt.open)
			d.fit(tt.own, tt.total)
			wantText(t, d.String(), tt.has, tt.lacks)
			if d.wordsLeftOut != tt.wordsLeftOut {
				t.Errorf("wordsLeftOut is %v, want %v", d.wordsLeftOut, tt.wordsLeftOut)
			}
		})
	}
}

func TestAPastRequestIsReadWhole(t *testing.T) {
	record := recordOf(event.Request{Text: "go"}, event.Brief{Spec: "One.", Next: "step two"}, event.Diff{Text: "+a line"})
	past, err := readPast(record, "1")
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, past, []string{"One.", "step two", "+a line"}, nil)
	if _, err := readPast(record, "2"); err == nil || !strings.Contains(err.Error(), "numbered 1 to 1") {
		t.Errorf("a request that does not exist gave %v", err)
	}
}
