package agent

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/provider"
)

// forgetful makes the server's clock run so fast that no cache entry lives to the next request.
func forgetful(server *fakellm.Server) {
	server.Now = func() time.Time { return time.Now().Add(time.Duration(len(server.Requests())) * 2 * time.Hour) }
}

func modelOn(server *fakellm.Server, wire llm.Wire, name string) Model {
	return Model{Client: provider.New(server.Endpoint(wire)), Name: name, Effort: "high", Traits: llm.TraitsOf(wire, name)}
}

func TestAReviewThatShouldHaveReadTheCacheIsReportedOnce(t *testing.T) {
	for _, tt := range []struct {
		name   string
		broken bool
		pause  time.Duration
		onGPT  bool
		want   int
	}{
		{name: "a hit"},
		{name: "a miss", broken: true, want: 1},
		{name: "an entry that has expired", pause: 6 * time.Minute},
		{name: "a hit where each branch is cached too", onGPT: true},
		{name: "a miss on GPT", onGPT: true, broken: true, want: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			record := &memory{}
			server := serve(t, func(*fakellm.Request) fakellm.Turn { return fakellm.Say("Yes.") })
			if tt.broken {
				forgetful(server)
			}
			a := fable(t, server, record, "Review.", 0)
			if tt.onGPT {
				a.Model = modelOn(server, llm.Responses, "gpt-5.6-sol")
			}
			must(t, a.Transcript.Tell(strings.Repeat("word ", 3000)))
			must(t, a.Step(t.Context()))
			for round := range 3 {
				time.Sleep(tt.pause)
				diff := strings.Repeat(fmt.Sprint("diff ", round), 2000)
				must(t, a.Transcript.Add([]event.Message{{From: event.User, Text: diff, Branch: &event.Branch{From: 1, ReadOnce: true}}}))
				must(t, a.Step(t.Context()))
			}
			if notices := stored[event.Notice](record); len(notices) != tt.want {
				t.Errorf("%s gave %v, want %d warnings", tt.name, notices, tt.want)
			}
		})
	}
}

func TestAKeepAliveThatMissesIsReportedAndNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		record := &memory{}
		server := serve(t, fakellm.Script(fakellm.Use("wait", `{"minutes": 30}`)))
		forgetful(server)
		a := fable(t, server, record, "Wait.", 0)
		must(t, a.Transcript.Tell(strings.Repeat("word ", 3000)))
		must(t, a.Step(t.Context()))
		notices := stored[event.Notice](record)
		if len(notices) != 1 || !strings.HasPrefix(notices[0].Text, "a keep-alive read 0 of") || len(server.Requests()) != 2 {
			t.Errorf("got %v after %d requests, want one warning after two", notices, len(server.Requests()))
		}
	})
}

func TestNotesAndTheBriefAreShownAsTheyAreWritten(t *testing.T) {
	for wire, model := range map[llm.Wire]string{llm.Anthropic: "claude-fable-5", llm.Responses: "gpt-5.6-sol", llm.Chat: "local"} {
		synctest.Test(t, func(t *testing.T) {
			turn := fakellm.Use("wait", `{"spec": "Add the \"flag\". Then give it a test, and describe it", "minutes": 0}`)
			turn.Commentary = "I have what I need."
			record := &memory{}
			server := serve(t, fakellm.Script(turn, fakellm.Say("Done.")))
			a := fable(t, server, record, "Brief.", 0)
			a.Model = modelOn(server, wire, model)
			a.Tools[0].Draft = "spec"
			must(t, a.Transcript.Tell("Go."))
			must(t, a.Step(t.Context()))
			must(t, a.Step(t.Context())) // the note must go back as it came

			want := []string{turn.Commentary, `writing the brief: Add the "flag".`, "writing the brief: Then give it a test, and describe it"}
			if wire == llm.Chat {
				want = want[1:]
			}
			var shown []string
			for _, step := range stored[event.Step](record) {
				if step.Kind == event.Drafting {
					shown = append(shown, step.Text)
				}
			}
			if !slices.Equal(shown, want) {
				t.Errorf("on %s the user was shown %q, want %q", wire, shown, want)
			}
		})
	}
}
