package anthropic_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/llmtest"
)

// runBatched runs a test whose conversation remembers its pending batch.
func runBatched(t *testing.T, script turns, test func(*llmtest.Talk)) {
	t.Helper()
	run(t, script, func(c *llmtest.Talk) {
		c.Cheap = true
		c.Fallback = llmtest.Opus
		c.OnPending = func(id string, sent bool) error {
			c.Pending = id
			last := id[strings.LastIndex(id, " ")+1:]
			c.Equal("whether "+last+" was sent", sent, strings.HasPrefix(last, "msgbatch"))
			return nil
		}
		test(c)
	})
}

func TestABatchIsPolledAtOnceAndWritesNoCache(t *testing.T) {
	runBatched(t, turns{fakellm.Say("Done.")}, func(c *llmtest.Talk) {
		began, shown := time.Now(), ""
		c.OnText = func(text string) { shown += text }
		reply := c.Step()
		c.Equal("wait", time.Since(began), time.Duration(0))
		c.Equal("text shown", shown, "Done.")
		c.Equal("markers", markers(c), 0)
		c.Equal("tier", reply.Usage[0].Tier, event.Batch)
		c.BilledAsCharged(reply.Usage)
	})
}

func TestPollingBacksOffAndRidesOutAnOutage(t *testing.T) {
	runBatched(t, turns{{Text: "Done.", Delay: time.Hour}}, func(c *llmtest.Talk) {
		began, polls := time.Now(), 0
		c.Divert(llm.Anthropic, func(w http.ResponseWriter, r *http.Request) {
			polls++
			if time.Since(began) > 40*time.Minute && time.Since(began) < 50*time.Minute {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			c.Server.ServeHTTP(w, r)
		})
		c.Step()
		if late := time.Since(began) - time.Hour; polls > 150 || late > 30*time.Second {
			c.Errorf("polled %d times and was %s late; want at most 150 times and 30s", polls, late)
		}
	})
}

func TestAFailedPollDoesNotLoseTheBatch(t *testing.T) {
	for status, fault := range map[int]llm.Fault{http.StatusUnauthorized: llm.Account, http.StatusBadGateway: llm.Transient} {
		runBatched(t, turns{fakellm.Say("Done.")}, func(c *llmtest.Talk) {
			c.Divert(llm.Anthropic, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					w.WriteHeader(status)
					return
				}
				c.Server.ServeHTTP(w, r)
			})
			_, failure := c.Fails(fault)
			c.Equal("pending", llm.StillPending(&failure), true)
			c.Switch(llm.Anthropic)
			c.BilledAsCharged(c.Step().Usage)
		})
	}
}

func TestTheFallbacksBatchSurvivesAnExitAndAllIsBilledOnce(t *testing.T) {
	runBatched(t, turns{{Refuse: true, Category: "bio"}, {Text: "Done.", Delay: time.Hour}}, func(c *llmtest.Talk) {
		ctx, cancel := context.WithTimeout(c.Context(), time.Minute)
		defer cancel()
		interrupted, err := c.Client.Send(ctx, c.Request)
		if !errors.Is(err, context.DeadlineExceeded) || !llm.StillPending(err) {
			c.Fatalf("Send = %v, want the context's error", err)
		}
		c.Switch(llm.Anthropic)
		c.Cheap = false // resumed without --batch
		reply := c.Step()
		c.Equal("author", reply.Message.Model, llmtest.Opus)
		c.Equal("batches", len(c.Server.Requests()), 2)
		c.BilledAsCharged(append(interrupted.Usage, reply.Usage...))
	})
}

func TestAnInterruptWhileABatchIsMadeStillRecordsIt(t *testing.T) {
	runBatched(t, turns{fakellm.Say("Done.")}, func(c *llmtest.Talk) {
		ctx, cancel := context.WithCancel(c.Context())
		c.Divert(llm.Anthropic, func(w http.ResponseWriter, r *http.Request) {
			cancel()
			if r.Method == http.MethodPost {
				time.Sleep(time.Second)
			}
			c.Server.ServeHTTP(w, r)
		})
		if _, err := c.Client.Send(ctx, c.Request); !errors.Is(err, context.Canceled) || c.Pending == "" {
			c.Errorf("Send = %v with %q pending, want an interrupt and a batch", err, c.Pending)
		}
	})
}

func TestAKillBeforeABatchsIDIsRecordedDoesNotSendItTwice(t *testing.T) {
	for _, arrived := range []bool{true, false} {
		runBatched(t, turns{fakellm.Say("Another's."), {Text: "Done.", Delay: time.Hour}}, func(c *llmtest.Talk) {
			another := c.Request
			another.OnPending = nil
			_, _ = c.Client.Send(c.Context(), another)
			c.Divert(llm.Anthropic, func(w http.ResponseWriter, r *http.Request) {
				if arrived {
					c.Server.ServeHTTP(httptest.NewRecorder(), r)
				}
				w.WriteHeader(http.StatusBadGateway) // the record stays as a kill would leave it
			})
			c.Fails(llm.Transient)
			c.Switch(llm.Anthropic)
			c.Equal("reply", c.Step().Message.Text, "Done.")
			c.Equal("batches", len(c.Server.Requests()), 2)
		})
	}
}

func TestABatchWithNoAnswerIsOver(t *testing.T) {
	for _, tt := range []struct {
		name, pending string
		turn          fakellm.Turn
		want          llm.Fault
	}{
		{"expired", "", fakellm.Turn{BatchEnds: "expired"}, llm.Transient},
		{"canceled", "", fakellm.Turn{BatchEnds: "canceled"}, llm.Transient},
		{"lost", "msgbatch_gone", fakellm.Turn{}, llm.Transient},
		{"Overloaded", "", fakellm.Turn{Status: 529}, llm.Transient},
		{"spend limit", "", fakellm.Turn{NoCredit: true}, llm.Account},
		{"prompt is too long", "", fakellm.Turn{Status: 400, Message: "prompt is too long"}, llm.TooLong},
	} {
		t.Run(tt.name, func(t *testing.T) {
			runBatched(t, turns{tt.turn}, func(c *llmtest.Talk) {
				c.Pending = tt.pending
				reply, failure := c.Fails(tt.want)
				c.Contains("error", failure.Message, tt.name)
				c.Equal("pending", failure.Pending, false)
				c.BilledAsCharged(reply.Usage)
			})
		})
	}
}

func TestABatchThatCannotBeRecordedIsCancelled(t *testing.T) {
	runBatched(t, turns{{Text: "Done.", Delay: time.Minute}}, func(c *llmtest.Talk) {
		c.OnPending = func(_ string, sent bool) error {
			if sent {
				return errors.New("disk full")
			}
			return nil
		}
		_, failure := c.Fails(llm.Invalid)
		c.Contains("error", failure.Message, "disk full")
		time.Sleep(time.Hour)
		synctest.Wait()
		c.BilledAsCharged(nil)
	})
}

func TestResultsAreFetchedFromTheEndpointWhateverTheirURL(t *testing.T) {
	runBatched(t, turns{fakellm.Say("Done.")}, func(c *llmtest.Talk) {
		c.Divert(llm.Anthropic, func(w http.ResponseWriter, r *http.Request) {
			c.Equal("host", r.Host, "fakellm.invalid")
			r.Host = "other.invalid" // which the server puts in results_url
			c.Server.ServeHTTP(w, r)
		})
		c.Step()
	})
}

func TestWhereThereAreNoBatches(t *testing.T) {
	runBatched(t, turns{fakellm.Say("Done.")}, func(c *llmtest.Talk) {
		c.Divert(llm.Anthropic, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "batches") {
				http.NotFound(w, r)
				return
			}
			c.Server.ServeHTTP(w, r)
		})
		_, failure := c.Fails(llm.Invalid)
		c.Contains("a gateway's error", failure.Message, "without --batch")
		c.Pending = ""
		c.Model = llmtest.Local
		c.Equal("a local model's tier", c.Step().Usage[0].Tier, event.Standard)
	})
}
