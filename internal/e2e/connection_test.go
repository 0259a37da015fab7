package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bungyo/internal/fakellm"
)

// callers has, for each role that runs commands, a cast in which it makes one turn and the run then ends well.
func callers(turn fakellm.Turn) map[string]fakellm.Cast {
	working := greeting()
	working.Implementer = fakellm.Script(turn, replace("greeting.txt", "goodbye", "hello"), done)
	return map[string]fakellm.Cast{
		orchestrator: {Orchestrator: fakellm.Script(turn, done)},
		implementer:  working,
		scout:        scouting(turn),
	}
}

func TestACommandThatWasKilledAfterItConnectedIsNotRunAgain(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		for role := range callers(done) {
			t.Run(role, func(t *testing.T) {
				var requests atomic.Int32
				first := make(chan struct{})
				server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
					if requests.Add(1) == 1 {
						close(first)
						<-r.Context().Done()
					}
				}))
				t.Cleanup(server.Close)
				address := strings.Replace(server.URL, "http://127.0.0.1", "localhost", 1)
				w := newWorld(t, greeter(), callers(shell("curl -fs -X POST http://" + address))[role])
				flags := []string{"--json", tier, noScoutAhead, "--allow-hosts", address}
				cmd := w.command(append([]string{"run", "add a row"}, flags...)...)
				wait := w.start(cmd)
				select {
				case <-first:
				case <-time.After(time.Minute):
					t.Error("the command never connected")
				}
				_ = cmd.Process.Kill()
				wait()

				w.bungyo(append([]string{"resume"}, flags...)...).exits(0)
				contains(t, "the command's result", w.told(role, 1), "Not run again", address)
				if n := requests.Load(); n != 1 {
					t.Errorf("the server had %d requests, want one", n)
				}
			})
		}
	})
}
