package e2e

import (
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestRefusedReviewIsAnsweredByTheFallbackAtItsOwnPrice(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--batch"}} {
		cast, verdict := greeting(), accept("d1")
		verdict.RefuseThenFallback = true
		cast.Orchestrator = fakellm.Script(implement(greetBrief()), verdict)
		w := newWorld(t, greeter(), cast)

		o := w.run(flags...).exits(0)
		contains(t, "the events", o.stdout, "claude-opus-4-8 answered")
		i := slices.IndexFunc(o.Lines, func(l event.BillLine) bool { return l.Model == "claude-opus-4-8" })
		if i < 0 {
			t.Fatalf("%v: the bill has no line for the fallback: %+v", flags, o.Lines)
		}
		l := o.Lines[i]
		want := (5*float64(l.Input) + 6.25*float64(l.WriteShort) + 25*float64(l.Output)) / 1e6 / float64(1+len(flags))
		if math.Abs(*l.CostUSD-want) > 1e-9 {
			t.Errorf("%v: the fallback cost $%v, want $%v", flags, *l.CostUSD, want)
		}
	}
}

func TestRefusalWithNoFallbackIsNeverAnApproval(t *testing.T) {
	t.Parallel()
	cast, verdict := greeting(), accept("d1")
	verdict.Refuse = true
	verdict.Category = "cyber"
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), verdict)
	w := newWorld(t, greeter(), cast)

	o := w.run("--fallback", "none").exits(1)
	w.clean()
	contains(t, "the reason", o.Reason, "refused")
	if len(w.requests(orchestrator)) != 2 || o.Answer != "" {
		t.Errorf("there were %d requests and the answer %q", len(w.requests(orchestrator)), o.Answer)
	}
}

func TestHalfACallNeverRuns(t *testing.T) {
	t.Parallel()
	broken := func(turn fakellm.Turn) (cut, dropped, overloaded fakellm.Turn) {
		cut, dropped, overloaded = turn, turn, turn
		cut.CutOff = true
		dropped.Truncate = true
		overloaded.Status = 429
		overloaded.RetryAfter = time.Second
		return cut, dropped, overloaded
	}
	wrong := greetBrief()
	wrong.Spec = "marker-half " + wrong.Spec
	cut, dropped, overloaded := broken(implement(wrong))
	cutEdit, droppedEdit, _ := broken(replace("greeting.txt", "goodbye", "marker-half"))
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Sequence(cut, dropped, overloaded, implement(greetBrief()), accept("d1")),
		Implementer:  fakellm.Sequence(cutEdit, droppedEdit, replace("greeting.txt", "goodbye", "hello"), done),
	})

	o := w.run().exits(0)
	w.holds("greeting.txt", "hello\n")
	for _, r := range w.server.Requests() {
		lacks(t, "a request", string(r.Body), "marker-half")
	}
	if first, second := w.requests(orchestrator)[0], w.requests(orchestrator)[1]; second.MaxOutput <= first.MaxOutput {
		t.Errorf("the limit went from %d to %d after a cut-off", first.MaxOutput, second.MaxOutput)
	}
	if wasted := slices.DeleteFunc(all[event.Usage](o), func(u event.Usage) bool { return u.Purpose != event.Discarded }); len(wasted) < 3 {
		t.Errorf("%d broken attempts are on the bill", len(wasted))
	}
}

func TestEmptyAccountIsNotRetried(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Sequence(fakellm.Turn{NoCredit: true}, replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, greeter(), cast)

	if o := w.run().exits(1); !o.Outage || len(w.requests(implementer)) != 1 || len(w.requests(orchestrator)) != 1 {
		t.Fatalf("after %d requests the result is %+v", len(w.server.Requests()), o.Result)
	}
	w.bungyo("resume").exits(0)
	w.holds("greeting.txt", "hello\n")
}

func TestMistypedModelIsAnErrorAndNoSwitch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	o := w.run("--implementer", "openai/gpt-5.6-lunna")
	w.clean()
	if o.exit == 0 || !strings.Contains(o.Reason, "gpt-5.6-lunna") || len(w.requests(orchestrator)) > 1 {
		t.Errorf("exit %d after %d turns: %s", o.exit, len(w.requests(orchestrator)), o.Reason)
	}
}

func TestStopDuringParallelCallsThenResume(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			var waiting sync.WaitGroup
			waiting.Add(2)
			stopped := make(chan struct{})
			w := newWorld(t, testrepo.Files{"a.txt": "old\n", "b.txt": "old\n"}, fakellm.Cast{
				Orchestrator: fakellm.Script(together(implement(renew("a.txt")), implement(renew("b.txt"))), together(accept("d1"), accept("d2"))),
				Implementer: func(r *fakellm.Request) fakellm.Turn {
					select {
					case <-stopped:
					default:
						if r.Turns == 1 {
							waiting.Done()
							<-r.Done()
						}
					}
					return renewing(nil)(r)
				},
			})
			cmd := w.command("run", "--json", "renew both")
			wait := w.start(cmd)
			waiting.Wait()
			close(stopped)
			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if o := wait(); signal == syscall.SIGINT && (o.exit != 130 || o.Status != event.Interrupted || len(o.Patches) != 2) {
				t.Errorf("exit %d with %+v", o.exit, o.Result)
			}
			w.clean()
			contains(t, "sessions", w.bungyo("sessions").exits(0).stdout, "interrupted", "renew both")

			w.bungyo("resume").exits(0)
			w.holds("a.txt", "new\n")
			w.holds("b.txt", "new\n")
			if lead, cheap := len(w.requests(orchestrator)), len(w.requests(implementer)); lead != 2 || cheap != 6 {
				t.Errorf("%d and %d requests, want 2 and 6: only the two in flight are made again", lead, cheap)
			}
		})
	}
}

func TestNewWordsAfterAnInterruptCloseTheOpenCalls(t *testing.T) {
	t.Parallel()
	cast, reached := greeting(), make(chan struct{})
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), revise(""), accept("d1"))
	cast.Implementer = fakellm.Sequence(replace("greeting.txt", "goodbye", "hello"),
		fakellm.Turn{Before: func(r *fakellm.Request) { close(reached); <-r.Done() }}, done)
	w := newWorld(t, greeter(), cast)
	cmd := w.command("run", "greet")
	wait := w.start(cmd)
	<-reached
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	wait().exits(130)

	w.bungyo("run", "--continue", "carry on").exits(0)
	contains(t, "the next turn", w.told(orchestrator, 1), "Interrupted", "d1 has not finished", "carry on")
	w.holds("greeting.txt", "hello\n")
}

func TestParallelBriefsStopAtTheSharedCapAndResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{"a.txt": "old\n", "b.txt": "old\n", "c.txt": "old\n"}, fakellm.Cast{
		Orchestrator: fakellm.Script(together(implement(renew("a.txt")), implement(renew("b.txt")), implement(renew("c.txt"))),
			together(accept("d1"), accept("d2"), accept("d3"))),
		Implementer: func(r *fakellm.Request) fakellm.Turn {
			turn := renewing(nil)(r)
			if r.Turns > 0 && r.Turns < 3 {
				turn = shell("ls")
			}
			turn.Think = 15_000 // 18 cents a turn
			return turn
		},
	})

	o := w.run("--budget", "1", "--implementer", "gpt-5.6-terra").exits(4)
	w.clean()
	if o.Status != event.OutOfBudget || *o.CostUSD > 1 || *o.CostUSD < 0.7 {
		t.Fatalf("it stopped as %s at $%v", o.Status, *o.CostUSD)
	}
	w.bungyo("resume", "--budget", "5").exits(0)
	for _, path := range []string{"a.txt", "b.txt", "c.txt"} {
		w.holds(path, "new\n")
	}
	if last := w.requests(implementer); last[len(last)-1].Model != "gpt-5.6-terra" {
		t.Errorf("the resumed session used %s, not the model it was given", last[len(last)-1].Model)
	}
}

func TestPendingBatchSurvivesAnExit(t *testing.T) {
	t.Parallel()
	cast, release := greeting(), make(chan struct{})
	cast.Orchestrator = fakellm.Script(after(func() { <-release }, implement(greetBrief())), accept("d1"))
	w := newWorld(t, greeter(), cast)
	cmd := w.command("run", "--json", "--batch", "greet")
	pending := &trigger{text: "waiting for its batch", fire: func() { _ = cmd.Process.Kill() }}
	cmd.Stdout = pending
	if err := cmd.Run(); err == nil {
		t.Fatal("the run was not killed")
	}
	close(release)

	w.bungyo("resume").exits(0)
	w.holds("greeting.txt", "hello\n")
	if n := len(w.requests(orchestrator)); n != 2 {
		t.Errorf("%d batches were sent, want 2", n)
	}
	for _, r := range w.server.Requests() {
		if r.Tier == event.Standard {
			t.Errorf("a request to %s was at full price", r.Model)
		}
	}
}

func TestABatchWhoseSendingFailedIsPaidForOnce(t *testing.T) {
	t.Parallel()
	badGateway := func(response http.ResponseWriter) { response.WriteHeader(http.StatusBadGateway) }
	hangUp := func(http.ResponseWriter) { panic(http.ErrAbortHandler) }
	for name, tt := range map[string]struct {
		arrives bool
		fail    func(http.ResponseWriter)
		waits   int // a batch that is found again has no step of its own
	}{
		"a gateway loses the request": {false, badGateway, 2},
		"a gateway loses the answer":  {true, badGateway, 1},
		"the connection breaks":       {true, hangUp, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, greeter(), greeting())
			var failed atomic.Bool
			gateway := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodPost || failed.Swap(true) {
					w.server.ServeHTTP(response, r)
					return
				}
				if tt.arrives {
					w.server.ServeHTTP(httptest.NewRecorder(), r)
				}
				tt.fail(response)
			}))
			t.Cleanup(gateway.Close)
			w.Env = append(w.Env, "ANTHROPIC_BASE_URL="+gateway.URL)

			o := w.run("--batch").exits(0)
			waits := strings.Count(o.stdout, "waiting for its batch")
			if batches := len(w.requests(orchestrator)); batches != 2 || waits != tt.waits {
				t.Errorf("%d batches were sent and %d waited for, want 2 and %d", batches, waits, tt.waits)
			}
		})
	}
}

// A trigger fires when some text is written to it.
type trigger struct {
	text string
	fire func()
}

func (t *trigger) Write(p []byte) (int, error) {
	if strings.Contains(string(p), t.text) {
		t.fire()
	}
	return len(p), nil
}

func TestAnyRoleOnAChatServerWithStringReplace(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Script(fakellm.Use("edit", `{"path": "greeting.txt", "old_string": "goodbye"}`),
		fakellm.Use("edit", `{"path": "greeting.txt", "old_string": "goodbye", "new_string": "hello"}`), done)
	w := newWorld(t, greeter(), cast)
	w.At(w.Home).
		Write(testrepo.Files{".config/bungyo/config.toml": "\ufeff[providers.local]\r\nwire = \"chat\"\r\nkey_env = \"LOCAL\"\r\nbase_url = \"" + w.server.URL() + "/v1\"\r\n"})
	w.Env = append(w.Env, "LOCAL="+fakellm.OpenAIKey)

	o := w.run("--orchestrator", "local/big", "--implementer", "local/small").exits(0)
	w.holds("greeting.txt", "hello\n")
	if o.CostUSD != nil || w.requests(implementer)[0].Offers("apply_patch") {
		t.Errorf("an unpriced run cost %v, with tools %v", o.CostUSD, w.requests(implementer)[0].Tools)
	}
	contains(
		t,
		"a run under a small cap",
		w.run("--orchestrator", "local/big", "--implementer", "local/small", "--budget-tokens", "500").exits(4).Reason,
		"tokens",
	)
}

func TestWordsGivenWhileAReviewIsOutComeBeforeItsLanding(t *testing.T) {
	t.Parallel()
	cast, release := greeting(), make(chan struct{})
	cast.Orchestrator = fakellm.Script(
		implement(greetBrief()),
		after(func() { <-release }, accept("d1")),
		discard("d1"),
		fakellm.Say("Dropped."),
	)
	w := newWorld(t, greeter(), cast)
	cmd, batches := w.command("run", "--json", "--batch", "greet"), 0
	cmd.Stdout = &trigger{text: "waiting for its batch", fire: func() {
		batches++
		if batches == 2 {
			_ = cmd.Process.Kill()
		}
	}}
	if err := cmd.Run(); err == nil {
		t.Fatal("the run was not killed")
	}
	close(release)

	w.bungyo("resume", "stop, do not land that").exits(1)
	w.clean()
	contains(t, "the next turn", w.told(orchestrator, 2), "stop, do not land that")
}
