package orchestrator

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"bungyo/internal/agent"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/provider"
	"bungyo/internal/repo/source"
)

// A harness runs the orchestrator on a scripted model, with a record in memory and delegations that
// do no work. Each run starts from the record, as it does in a session.
type harness struct {
	t       *testing.T
	server  *fakellm.Server
	options Options
	work    *fakeWork

	mu     sync.Mutex
	events []event.Event
}

func newHarness(t *testing.T) *harness {
	h := &harness{t: t}
	h.work = &fakeWork{emit: h.emit}
	prices := ledger.NewPrices(nil)
	runtime := &agent.Runtime{
		Record: h, Emit: h.emit, Prices: prices, Ledger: ledger.New(prices, ledger.Limits{}, nil),
		Redact:  func(s string) string { return s },
		Unheard: func() bool { return len(h.unheard()) > 0 },
	}
	root := t.TempDir()
	files := source.Open(source.Options{Dir: root, List: func(context.Context) ([]string, error) { return nil, nil }})
	h.options = Options{
		Toolbox: &Toolbox{
			Runtime: runtime, Delegations: h.work, Trees: fakeTrees{}, Checkout: Checkout{Root: root, Files: files}, Limit: 100 << 10,
		},
		Attach:     func(_ context.Context, in Input) (Input, []event.Event) { return in, nil },
		Pauser:     &agent.Pauser{},
		Settings:   func() []string { return nil },
		NowAllowed: func(context.Context) ([]string, error) { return nil, nil },
	}
	return h
}

// play has the model take these turns, in order.
func (h *harness) play(turns ...fakellm.Turn) {
	const name = "claude-fable-5"
	h.server = fakellm.New(fakellm.Sequence(turns...))
	h.options.Model = agent.Model{
		Client: provider.New(h.server.Endpoint(llm.Anthropic)), Provider: "anthropic", Name: name,
		Effort: "high", Traits: llm.TraitsOf(llm.Anthropic, name),
	}
	h.t.Cleanup(func() {
		h.server.Close()
		if violations := h.server.Violations(); len(violations) > 0 {
			h.t.Errorf("invalid requests: %v", violations)
		}
	})
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) open() *Orchestrator {
	h.t.Helper()
	o, err := Open(h.options)
	h.must(err)
	return o
}

func (h *harness) run(words string) event.Result {
	h.t.Helper()
	h.store(Input{Text: words})
	ending, err := h.open().Work(h.t.Context(), Input{Text: words})
	h.must(err)
	return ending
}

func (h *harness) store(input Input) {
	h.t.Helper()
	events, err := Store(h, input)
	h.must(err)
	h.must(h.emit(events...))
}

func (h *harness) say(words string) { _ = h.emit(event.Origin{}.From(event.NewSaid(words))) }

// saying has the user speak while the model writes a turn.
func (h *harness) saying(words string, turn fakellm.Turn) fakellm.Turn {
	turn.Before = func(*fakellm.Request) { h.say(words) }
	return turn
}

func (h *harness) unheard() []event.Said {
	waiting, _ := Waiting(h) // this record cannot fail
	return slices.DeleteFunc(waiting, func(said event.Said) bool { return said.Queued })
}

// sent returns the model's nth request, counted from 0.
func (h *harness) sent(n int) *fakellm.Request {
	h.t.Helper()
	requests := h.server.Requests()
	if n >= len(requests) {
		h.t.Fatalf("the model had %d requests, want over %d", len(requests), n)
	}
	return requests[n]
}

// prompt returns the text of the nth request, with the turns that bungyo quotes.
func (h *harness) prompt(n int) string {
	h.t.Helper()
	text := h.sent(n).Seen
	for _, block := range gjson.GetBytes(h.sent(n).Body, "messages.#.content.#.text|@flatten").Array() {
		text += "\n" + block.Str
	}
	for _, input := range gjson.GetBytes(h.sent(n).Body, "messages.#.content.#.input|@flatten").Array() {
		for name, value := range input.ForEach {
			text += "\n" + name.Str + ": " + value.String()
		}
	}
	return text
}

func wantText(t *testing.T, text string, has, lacks []string) {
	t.Helper()
	for _, want := range has {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%.3000s", want, text)
		}
	}
	for _, unwanted := range lacks {
		if strings.Contains(text, unwanted) {
			t.Errorf("want no %q in:\n%.3000s", unwanted, text)
		}
	}
}

// The record.

func (h *harness) emit(events ...event.Event) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, events...)
	return nil
}

func (h *harness) Events(types ...string) ([]event.Event, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.events), func(e event.Event) bool { return !slices.Contains(types, e.Body.Type()) }), nil
}

func stored[B event.Body](h *harness) (bodies []B) {
	events, _ := h.Events((*new(B)).Type())
	for _, e := range events {
		bodies = append(bodies, e.Body.(B))
	}
	return bodies
}

func (h *harness) Messages(conversation string) ([]event.Message, error) {
	return slices.DeleteFunc(stored[event.Message](h), func(m event.Message) bool { return m.Conversation != conversation }), nil
}

func (h *harness) Checkpoints(string) (map[string]json.RawMessage, error) {
	saved := map[string]json.RawMessage{}
	for _, c := range stored[event.Checkpoint](h) {
		saved[c.Key] = c.Data
	}
	return saved, nil
}

// The model's turns.

func briefTurn(next string) fakellm.Turn {
	return fakellm.Use("implement", fmt.Sprintf(`{"spec":"Add a flag.","decisions":["Flags are long."],"next":%q}`, next))
}

func acceptTurn() fakellm.Turn {
	return fakellm.Use("review", `{"id":"d1","findings":[],"reply":"It is done."}`)
}

func faultTurn(problem string) fakellm.Turn {
	return fakellm.Use("review", fmt.Sprintf(`{"id":"d1","findings":[{"file":"a.go","line":7,"problem":%q}]}`, problem))
}

func thinking(turn fakellm.Turn) fakellm.Turn {
	turn.Think = 3000
	return turn
}

// A fakeWork shows a new diff for each brief and each review with findings, and lands on a review with none.
type fakeWork struct {
	Delegations
	emit event.Emitter
	// postpones leaves every brief open, as plan mode does.
	postpones bool
	// working is called while a brief is carried out.
	working func()

	summaries []delegation.Summary
	news      delegation.News
	decisions []string
	request   int
	diffs     int
}

func (w *fakeWork) diff(id string) agent.Result {
	w.diffs++
	text := fmt.Sprintf("diff number %d\n", w.diffs) + strings.Repeat("+a line of code\n", 50)
	return agent.Result{Text: text, Topic: event.Topic{Delegation: id, Page: 1, Pages: 1}}
}

func (w *fakeWork) Implement(_ context.Context, call agent.Call, b event.Brief) (agent.Result, error) {
	if w.working != nil {
		w.working()
	}
	if w.postpones {
		return agent.Result{}, agent.ErrPostponed
	}
	id := fmt.Sprint("d", len(w.summaries)+1)
	w.summaries = append(w.summaries, delegation.Summary{ID: id, State: event.InReview, Request: w.request, Call: call.Key})
	w.decisions = b.Decisions
	return w.diff(id), w.emit(event.Origin{Delegation: id}.From(b))
}

func (w *fakeWork) Review(_ context.Context, call agent.Call, id string, raised []event.Finding, _ bool) (agent.Result, error) {
	if len(raised) > 0 {
		return w.diff(id), w.emit(event.Origin{Delegation: id}.From(event.Review{Findings: raised}))
	}
	return w.close(call, id, event.StateLanded), nil
}

func (w *fakeWork) Discard(_ context.Context, call agent.Call, id string) (agent.Result, error) {
	return w.close(call, id, event.StateDiscarded), nil
}

func (w *fakeWork) close(call agent.Call, id string, state event.State) agent.Result {
	s := &w.summaries[slices.IndexFunc(w.summaries, func(s delegation.Summary) bool { return s.ID == id })]
	s.State = state
	s.Call = call.Key
	return agent.Result{Text: s.Standing(), Topic: event.Topic{Delegation: id}}
}

// states lists the state of each delegation.
func (w *fakeWork) states() string {
	var states []string
	for _, s := range w.summaries {
		states = append(states, string(s.State))
	}
	return strings.Join(states, " ")
}

func (w *fakeWork) Summaries() []delegation.Summary { return slices.Clone(w.summaries) }
func (w *fakeWork) Decisions() []string             { return w.decisions }
func (w *fakeWork) RequiredChecks() []string        { return nil }
func (w *fakeWork) SetRequest(request int)          { w.request = request }
func (w *fakeWork) Forget() []event.Event           { return nil }

type fakeTrees struct{ Trees }

func (fakeTrees) Describe(context.Context) string                { return "On branch main." }
func (fakeTrees) ChangedSince(context.Context) ([]string, error) { return nil, nil }

func (w *fakeWork) News(context.Context) (delegation.News, error) { return w.news, nil }

func (fakeTrees) SharesPage() bool { return false }
