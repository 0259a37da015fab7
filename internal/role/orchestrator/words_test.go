package orchestrator

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
)

const stop = "STOP, do not land this"

var (
	discardTurn = fakellm.Use("discard", `{"id":"d1"}`)
	askTurn     = fakellm.Use("ask", `{"question":"Shall I?"}`)
	stoppedTurn = fakellm.Say("Stopped.")
)

func TestWordsReachTheModelOnceAndBeforeItsNextAct(t *testing.T) {
	for _, tt := range []struct {
		name string
		// act runs the session, in which the user says stop.
		act func(h *harness)
		// heardAt is the request that gives the model the words.
		heardAt    int
		wantStates string
	}{
		{"before the first request", func(h *harness) {
			h.play(stoppedTurn)
			h.say(stop)
			h.run("")
		}, 0, ""},
		{"while it writes a brief", func(h *harness) {
			h.play(h.saying(stop, briefTurn("")), stoppedTurn)
			h.run("go")
		}, 1, ""},
		{"while the implementer works, and the review is a branch", func(h *harness) {
			h.work.working = func() { h.say(stop) }
			h.play(thinking(briefTurn("")), discardTurn, stoppedTurn)
			h.run("go")
		}, 1, "discarded"},
		{"while it accepts", func(h *harness) {
			h.play(briefTurn(""), h.saying(stop, acceptTurn()), discardTurn, stoppedTurn)
			h.run("go")
		}, 2, "discarded"},
		{"while it answers", func(h *harness) {
			h.play(h.saying(stop, fakellm.Say("I will.")), stoppedTurn)
			h.run("go")
		}, 1, ""},
		{"while a plan is shown", func(h *harness) {
			h.work.postpones = true
			h.work.working = func() { h.say(stop) }
			h.play(briefTurn(""), stoppedTurn)
			h.run("go")
		}, 1, ""},
		{"in answer to a question", func(h *harness) {
			h.options.Ask = func(context.Context, event.Prompt) (event.Decision, error) {
				h.say(stop)
				return event.Decision{Text: stop}, nil
			}
			h.play(askTurn, stoppedTurn)
			h.run("go")
		}, 1, ""},
		{"in answer to a question, just before a kill", func(h *harness) {
			h.play(askTurn, stoppedTurn)
			h.run("go")
			h.say(stop)
			h.run("")
		}, 1, ""},
		{"after an acceptance that a kill kept from running", func(h *harness) {
			h.play(briefTurn(""), askTurn, discardTurn, stoppedTurn)
			h.run("go")
			call := event.Call{ID: "c1", Name: "review", Input: `{"id":"d1","findings":[]}`}
			accepted := event.Message{From: event.Assistant, Calls: []event.Call{call}}
			h.must(h.open().transcript.Add([]event.Message{{From: event.User, Text: "yes"}, accepted}))
			h.say(stop)
			h.run("")
		}, 2, "discarded"},
		{"between runs, before another message", func(h *harness) {
			h.play(fakellm.Say("Hello."), stoppedTurn)
			h.run("go")
			h.say(stop)
			h.run("and one more thing")
		}, 1, ""},
		{"as a new request that a kill kept from starting", func(h *harness) {
			h.play(fakellm.Say("Hello."), stoppedTurn)
			h.run("go")
			h.store(Input{Text: stop})
			h.run("")
		}, 1, ""},
		{"held in the checkpoint of an older format", func(h *harness) {
			h.play(stoppedTurn)
			h.must(h.emit(event.Save(stateKey, state{Held: []string{stop}})))
			h.store(Input{})
			h.run("")
		}, 0, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			tt.act(h)
			wantText(t, h.sent(tt.heardAt).Newest, []string{userHeading + stop}, nil)
			var given string
			for _, request := range stored[event.Request](h) {
				given += request.Text
			}
			if n := strings.Count(given, stop); n != 1 || len(h.unheard()) > 0 {
				t.Errorf("the words were given %d times, and %v are unheard", n, h.unheard())
			}
			if got := h.work.states(); got != tt.wantStates {
				t.Errorf("the delegations are %q, want %q", got, tt.wantStates)
			}
		})
	}
}

func TestTheReasonForANoSaysWhatWasDeclined(t *testing.T) {
	h := newHarness(t)
	reason := event.NewSaid("use the mirror")
	reason.Declined = "Connect to example.com?"
	h.work.working = func() { _ = h.emit(event.Origin{}.From(reason)) }
	h.play(briefTurn(""), acceptTurn())
	h.run("go")
	wantText(t, h.sent(1).Newest, []string{"The user said no to: Connect to example.com?\n\n" + userHeading + "use the mirror"}, nil)
	// A request's text is trusted as the user's own, for example to name a page that may be read.
	if got := stored[event.Request](h)[1]; got.Text != reason.Text || !slices.Equal(got.Said, []string{reason.ID}) {
		t.Errorf("the request is %+v, want only the user's words and their id", got)
	}
}

func TestAStoredInputArrivesWholeAndOnceAfterAKill(t *testing.T) {
	h := newHarness(t)
	h.play(stoppedTurn)
	var data bytes.Buffer
	h.must(png.Encode(&data, image.NewGray(image.Rect(0, 0, 1, 1))))
	picture := event.Image{MediaType: "image/png", Data: data.Bytes()}
	piped := event.Attachment{Name: "standard input", Text: "the log"}
	h.store(Input{Text: "look", Relayed: true, Images: []event.Image{picture}, Attachments: []event.Attachment{piped}})
	h.run("")
	if sent := h.sent(0); sent.Images != 1 || strings.Count(sent.Seen, piped.Text) != 1 {
		t.Errorf("the model got %d images and %q, want the picture and the log once", sent.Images, sent.Seen)
	}
	if !stored[event.Request](h)[0].Relayed {
		t.Error("somebody else's words have become the user's own")
	}
	if h.open().hasNews() {
		t.Error("the next run would get the input again")
	}
}

func TestAResumeWithUnheardWordsWarnsOfLostWork(t *testing.T) {
	const lost = "d1 is no longer in the checkout."
	h := newHarness(t)
	h.play(askTurn, stoppedTurn)
	h.run("go")
	h.say(stop)
	h.work.news = delegation.News{Changed: []string{lost}, Lost: true}
	h.run("")
	if notices := stored[event.Notice](h); len(notices) != 1 || notices[0].Text != lost {
		t.Errorf("the user was told %v, want %q", notices, lost)
	}
	wantText(t, h.prompt(1), []string{lost, stop}, nil)
}
