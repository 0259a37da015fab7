package agent

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
)

func TestSessionsWithOnePaceWaitOutAnOutageTogether(t *testing.T) {
	const sessions = 8
	for _, tt := range []struct {
		name     string
		failure  fakellm.Turn
		lasts    time.Duration
		answered bool
		most     int // requests
	}{
		{"a rate limit", fakellm.Turn{Status: 429, RetryAfter: 10 * time.Minute}, 10 * time.Minute, true, 1 + sessions},
		{"an outage", fakellm.Turn{Status: 529}, 30 * time.Minute, true, 150},
		{"an outage with no end", fakellm.Turn{Status: 529}, 100 * time.Hour, false, 100 * sessions},
		{"paid replies that break off", fakellm.Turn{Text: "Half a reply", Truncate: true}, time.Hour, false, maxAttempts * sessions},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			server := serve(t, func(*fakellm.Request) fakellm.Turn {
				if time.Since(began) < tt.lasts {
					return tt.failure
				}
				return fakellm.Say("Done.")
			})
			var pace Pace
			var group sync.WaitGroup
			for range sessions {
				a := fable(t, server, &memory{}, "Be brief.", 100)
				a.Model.Pace = &pace
				must(t, a.Transcript.Add([]event.Message{{From: event.User, Text: "Go."}}))
				group.Go(func() {
					if err := a.ask(t.Context()); (err == nil) != tt.answered {
						t.Errorf("%s: the request ended with %v, want answered %t", tt.name, err, tt.answered)
					}
				})
				synctest.Wait()
			}
			group.Wait()
			if n := len(server.Requests()); n > tt.most {
				t.Errorf("%s: %d requests, want at most %d", tt.name, n, tt.most)
			}
			if took := time.Since(began); took > 2*patience {
				t.Errorf("%s: the last session ended after %s, want about %s", tt.name, took, patience)
			}
		})
	}
}
