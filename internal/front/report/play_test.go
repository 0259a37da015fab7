package report

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/store"
)

var epoch = time.Date(2027, 1, 2, 9, 0, 0, 0, time.Local)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A play writes a made-up session, priced by a real ledger.
type play struct {
	events                []event.Event
	now                   time.Time
	ledger                *ledger.Ledger
	requests, delegations int
}

func newPlay(start time.Time) *play {
	p := &play{now: start, ledger: ledger.New(ledger.NewPrices(nil), ledger.Limits{}, nil)}
	p.ledger.SetLead("anthropic", "claude-fable-5")
	return p
}

func (p *play) add(origin event.Origin, bodies ...event.Body) {
	for _, body := range bodies {
		p.events = append(p.events, event.Event{Time: p.now, Origin: origin, Body: body})
	}
}

func (p *play) use(origin event.Origin, u event.Usage) {
	p.requests++
	p.now = p.now.Add(time.Duration(u.Seconds) * time.Second)
	hold := must(p.ledger.Reserve(context.Background(), ledger.Call{}))
	p.add(origin, hold.Settle(origin, []event.Usage{u})[0].Body)
}

func fable(read, written, output int) event.Usage {
	return event.Usage{Provider: "anthropic", Model: "claude-fable-5", Conversation: "main", Seconds: float64(output / 60),
		Tokens: event.Tokens{CacheRead: read, WriteShort: written, Output: output, Reasoning: output * 3 / 4}}
}

func luna(conversation string, read, written, output int) event.Usage {
	return event.Usage{Provider: "openai", Model: "gpt-5.6-luna", Conversation: conversation, Seconds: float64(output / 120),
		Tokens: event.Tokens{CacheRead: read, WriteShort: written, Output: output, Reasoning: output / 2}}
}

// run plays a request whose checks pass in the last of so many rounds.
func (p *play) run(request string, rounds int) {
	p.delegations++
	lead, worker := event.Origin{Role: event.Orchestrator}, event.Origin{Role: event.Implementer, Delegation: fmt.Sprint("d", p.delegations)}
	p.now = p.now.Add(time.Minute)
	p.add(
		event.Origin{},
		event.Start{Session: "0123456789ab", Repo: "/repo", Models: map[event.Role]string{event.Orchestrator: "claude-fable-5"}},
		event.Request{Text: request},
	)
	p.use(event.Origin{Role: event.Scout}, luna("scout1", 0, 6000, 600))
	p.use(lead, fable(0, 4000, 2400))
	for round := 1; round <= rounds; round++ {
		p.use(worker, luna(worker.Delegation+".1", 3000*(round-1), 3000, 1800))
		p.now = p.now.Add(4 * time.Second)
		p.add(
			worker,
			event.Checks{Round: round, Results: []event.Check{{Command: "go test ./...", Passed: round == rounds, Summary: "12 tests", Seconds: 4}}},
		)
	}
	p.use(lead, fable(4000, 3000, 1000))
	p.add(event.Origin{}, event.Result{Status: event.Done, Answer: "Added.", Bill: p.ledger.Bill()})
}

func (p *play) save(t testing.TB, s *store.Store) {
	t.Helper()
	session := must(s.Create(store.NewID(), "/repo", ""))
	defer session.Close()
	must(0, session.Append(p.events...))
}

func load(s *store.Store) Costs {
	return Costs{Scope: "/repo", Usage: must(s.Usage(store.UsageFilter{})), Sessions: must(s.List("", 0)), Requests: must(s.Requests("", ""))}
}

const hostile = "=1+1 <script>alert(1)</script><img src=x> \x1b[2J\u202e"

// varied stores an ordinary session, one in Japanese two days later, and one
// served over MCP with a hostile title, a subscription and an unpriced model.
func varied(t *testing.T) *store.Store {
	s := must(store.Open(t.TempDir()))
	t.Cleanup(func() { s.Close() })

	p := newPlay(epoch)
	p.run("Add a --limit flag to the list command", 3)
	p.save(t, s)

	p = newPlay(epoch.AddDate(0, 0, 2))
	p.run(strings.Repeat("設定ファイルの読み込みを速くする。", 5), 6)
	p.add(event.Origin{}, event.Notice{Text: "d1 has gone back to the implementer 3 times", Warning: true})
	p.save(t, s)

	p = newPlay(epoch.AddDate(0, 0, 3))
	p.add(event.Origin{}, event.Start{}, event.Request{Text: hostile})
	codex, local := luna("d1.1", 50_000, 20_000, 5000), luna("d2.1", 0, 9000, 900)
	codex.Provider = "codex"
	codex.Subscription = true
	local.Provider = "ollama"
	local.Model = "@" + hostile
	p.use(event.Origin{Role: event.Implementer, Delegation: "d1"}, codex)
	p.use(event.Origin{Role: event.Implementer, Delegation: "d2"}, local)
	p.save(t, s)
	return s
}
