package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm/catalogue"
	"bungyo/internal/testkit/testrepo"
)

var queueKills = flag.Int("queue-kills", 4, "how many times to kill a queue")

// billed returns what the providers would charge for all that they were sent.
func (w *world) billed() (usd float64) {
	prices := ledger.NewPrices(nil)
	for _, r := range w.server.Requests() {
		for _, u := range r.Billed {
			u.Provider = catalogue.VendorOf(u.Model)
			usd += *prices.Cost(u)
		}
	}
	return usd
}

// A fuse kills a process some time after a number of requests, so that its moments do not depend on the machine's load.
type fuse struct {
	mu       sync.Mutex
	process  *os.Process
	requests int
	delay    time.Duration
}

func (f *fuse) burning(player fakellm.Player) fakellm.Player {
	return func(r *fakellm.Request) fakellm.Turn {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.requests--
		if process := f.process; f.requests == 0 && f.delay > 0 {
			time.AfterFunc(f.delay, func() { _ = process.Kill() })
		} else if f.requests == 0 { // the provider has the request, and bungyo never hears of it
			_ = process.Kill()
		}
		turn := player(r)
		if r.Tier == event.Batch { // it uses most of the least room that a reply is given
			turn.Think = 1700
			turn.Delay = 200 * time.Millisecond
		}
		return turn
	}
}

// The list grows whenever it is finished, and the budget whenever it is spent, so that both ends are met between kills.
func TestKilledQueueLosesNothingAndKeepsItsBudget(t *testing.T) {
	t.Parallel()
	const moreItems, moreUSD = 3, 0.3
	var f fuse
	cast := backlogCast()
	w := newWorld(t, backlogFiles(moreItems), fakellm.Cast{
		Orchestrator: f.burning(cast.Orchestrator), Implementer: f.burning(cast.Implementer), Committer: f.burning(cast.Committer),
	})
	random := rand.New(rand.NewPCG(*seed, 0))
	items, budget, kills, spent := moreItems, moreUSD, 0, 0
	for finished := false; !finished; {
		cmd := w.command("queue", "TODO.md", "--batch", "--jobs", "3", "--budget", fmt.Sprintf("%.2f", budget))
		f.mu.Lock()
		wait := w.start(cmd)
		f.process = cmd.Process
		f.requests = 0
		if kills < *queueKills {
			f.requests = 1 + random.IntN(4)
			f.delay = time.Duration(random.IntN(1500)-500) * time.Millisecond
		}
		f.mu.Unlock()
		o := wait()
		if billed := w.billed(); billed > budget {
			t.Fatalf("after %d kills $%.4f is billed, of a budget of $%.2f", kills, billed, budget)
		}
		switch o.exit {
		case -1:
			kills++
		case 4:
			spent++
			budget += moreUSD
		default:
			o.exits(0)
			if finished = kills >= *queueKills; !finished {
				items += moreItems
				w.Write(testrepo.Files{"TODO.md": backlog(items)})
			}
		}
	}
	w.wroteEachItem("refs/heads/bungyo", items)
	if batches := len(w.requests(orchestrator)); batches != 2*items || spent == 0 {
		t.Errorf("%d batches were sent for %d items, and the budget ran out %d times; want two each, and at least once", batches, items, spent)
	}
	w.Git("fsck", "--strict")
	t.Logf("%d kills, %d items, $%.4f of $%.2f, which ran out %d times", kills, items, w.billed(), budget, spent)
}
