package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// Errors that end a turn, besides the context's, the ledger's and an [*llm.Error].
var (
	ErrRefused = errors.New("refused the request")
	ErrCutOff  = errors.New("did not finish its reply within its output limit")
	ErrTooLong = errors.New("has no room for the conversation")
)

// IsModelFailure reports whether a turn ended because of what the model did or could not do.
func IsModelFailure(err error) bool {
	return errors.Is(err, ErrRefused) || errors.Is(err, ErrCutOff) || errors.Is(err, ErrTooLong)
}

const (
	// With these, a request is given up after about two minutes of waiting.
	maxAttempts  = 8
	firstBackoff = time.Second
	maxBackoff   = time.Minute
	// A provider that asks for a longer wait than this is treated as down.
	maxRetryAfter = 5 * time.Minute
	// A reply with less room than this would be cut off, and paid for in vain.
	minOutput = 2000
	// A fallback is seldom needed, so it is given up before a reply gets less room than this.
	minOutputWithFallback = 8000
)

// wireState is what a conversation needs, besides its messages, to go on in a
// later process. System and Tools stay as they were at its first request, even
// after an upgrade: providers bind caches and reasoning to those bytes.
type wireState struct {
	System  string     `json:"system"`
	Tools   []llm.Tool `json:"tools"`
	Pending string     `json:"pending,omitempty"` // the batch that holds the next reply
	// PendingAt is the length of the conversation that the batch was sent.
	PendingAt int `json:"pending_at,omitempty"`
	// PendingUSD is the most that the batch can cost.
	PendingUSD float64 `json:"pending_usd,omitempty"`
}

const wirePrefix = "conversation/"

func (a *Agent) wireKey() string { return wirePrefix + a.Transcript.Name }

func (a *Agent) loadWire() error {
	if a.wire != nil {
		return nil
	}
	state, err := event.Restore[*wireState](a.runtime().Record, a.wireKey())
	a.wire = state
	if state != nil || err != nil {
		return err
	}
	a.wire = &wireState{System: a.System}
	for _, t := range a.Tools {
		a.wire.Tools = append(a.wire.Tools, t.Offer())
	}
	return a.runtime().Emit(event.Save(a.wireKey(), a.wire))
}

// ask gets the model's next complete message and adds it to the transcript.
func (a *Agent) ask(ctx context.Context) error {
	if err := a.loadWire(); err != nil {
		return err
	}
	most := cmp.Or(a.Model.Traits.MaxOutput, a.MaxOutput)
	limit := min(a.MaxOutput, most)
	for tries := (retries{}); ; {
		if err := cmp.Or(a.Model.Pace.await(ctx, a.Model.Provider), a.runtime().CheckSpace()); err != nil {
			return err
		}
		req := a.request()
		reply, err := a.attempt(ctx, &req, limit)
		failure, _ := errors.AsType[*llm.Error](err)
		switch {
		case reply.Stop == llm.ContextFull:
			return fmt.Errorf("%s %w", a.Model.Name, ErrTooLong)
		case failure != nil && failure.Fault == llm.TooLong:
			return fmt.Errorf("%s %w: %s", a.Model.Name, ErrTooLong, failure.Message)
		case failure != nil && failure.Fault == llm.Transient:
			err = a.backOff(ctx, failure, len(reply.Usage) > 0, &tries)
		case err != nil:
		case reply.Stop == llm.Complete:
			a.Model.Pace.answered(a.Model.Provider)
			return nil
		case reply.Stop == llm.Refused && req.Fallback != a.Model.Fallback:
			err = fmt.Errorf("%w: %s declined, and what was left did not cover %s as well", ledger.ErrBudget, a.Model.Name, a.Model.Fallback)
		case reply.Stop == llm.Refused:
			return fmt.Errorf("%s %w (%s); reword it, or choose another model", a.Model.Name, ErrRefused, cmp.Or(reply.Refusal, "no reason given"))
		case req.MaxOutput < limit:
			err = fmt.Errorf("%w: what was left did not cover a whole reply from %s", ledger.ErrBudget, a.Model.Name)
		case limit < most:
			limit = min(4*limit, most)
		default:
			return fmt.Errorf("%s %w of %d tokens", a.Model.Name, ErrCutOff, limit)
		}
		if err != nil && (!errors.Is(err, ledger.ErrBudget) || !a.runtime().MoreBudget(ctx, err)) {
			return err
		}
	}
}

func (a *Agent) backOff(ctx context.Context, failure *llm.Error, paid bool, tries *retries) error {
	wait := tries.add(failure)
	if paid {
		tries.paid++
	}
	givesUp := tries.failures >= maxAttempts || failure.RetryAfter > maxRetryAfter
	if pace := a.Model.Pace; pace != nil {
		givesUp = pace.failed(a.Model.Provider, failure) || tries.paid >= maxAttempts || tries.outlastPatience()
	}
	if givesUp {
		return failure
	}
	cause := cmp.Or(failure.Cause, failure.Message)
	if err := a.runtime().Notify(a.Transcript.Origin, "%s; trying again in %s", cause, wait.Round(100*time.Millisecond)); err != nil {
		return err
	}
	return llm.Sleep(ctx, wait)
}

// attempt sends the request once and records what it cost, with the message if
// it is complete. It leaves req as the budget allowed it to be sent.
func (a *Agent) attempt(ctx context.Context, req *llm.Request, limit int) (llm.Reply, error) {
	hold, err := a.reserve(ctx, req, limit)
	if err != nil {
		return llm.Reply{}, err
	}
	if req.Pending == "" {
		a.wire.PendingUSD = hold.USD()
	}
	withdrawal, err := a.noteInFlight(req)
	if err != nil {
		hold.Settle(a.Transcript.Origin, nil)
		return llm.Reply{}, err
	}
	streamed := false
	if a.UserFacing {
		req.OnText = func(delta string) {
			streamed = true
			a.runtime().Show(a.Transcript.Origin, event.Delta{Text: delta})
		}
		req.OnDraft = (&draft{agent: a}).show
	}
	a.runtime().Show(a.Transcript.Origin, event.Step{Kind: event.Thinking, Text: "thinking"})
	start := time.Now()
	expected := a.expectedRead(req)
	a.last = *req
	a.sent = start
	stop := a.KeepWarm(ctx) // the entry's lifetime runs from now, and the reply may take longer
	reply, err := a.Model.Client.Send(ctx, *req)
	stop()
	complete := err == nil && reply.Stop == llm.Complete

	if a.wire.Pending != "" && llm.StillPending(err) {
		a.runtime().Ledger.Owe(a.wire.PendingUSD)
	}
	events := append(a.settle(hold, reply.Usage, start, complete, event.Turn), withdrawal)
	if a.wire.Pending != "" && !llm.StillPending(err) {
		a.wire.Pending = ""
		events = append(events, event.Save(a.wireKey(), a.wire))
	}
	if !complete {
		a.last = llm.Request{} // it may not have reached the cache
		if streamed {
			events = append(events, a.Transcript.Origin.From(event.Delta{Reset: true}))
		}
		return reply, cmp.Or(a.runtime().Emit(events...), err)
	}
	if len(reply.Usage) > 0 {
		reply.Message.ReasoningTokens = reply.Usage[len(reply.Usage)-1].Reasoning
	}
	if by := reply.Message.Model; by == req.Fallback && by != "" && by != a.answeredBy {
		events = append(events, a.Transcript.Origin.From(event.Notice{Warning: true,
			Text: fmt.Sprintf("%s declined, so %s answered, at its own price", req.Model, by)}))
	}
	events = append(events, a.noteCache(req, reply.Usage, expected)...)
	a.answeredBy = reply.Message.Model
	if a.UserFacing && len(reply.Message.Calls) > 0 && strings.TrimSpace(reply.Message.Text) != "" {
		events = append(events, a.Transcript.Origin.From(event.Answer{Text: reply.Message.Text}))
	}
	reply.Message.From = event.Assistant
	return reply, a.Transcript.Add([]event.Message{reply.Message}, events...)
}

func (a *Agent) request() llm.Request {
	req := llm.Request{
		Model: a.Model.Name, Effort: a.Model.Effort, Fallback: a.Model.Fallback, Cheap: a.Model.Cheap,
		System: a.wire.System, Tools: a.wire.Tools, Messages: a.Transcript.messages,
		LongCache: a.LongCache, Fast: a.Model.Fast,
		CacheKey: fmt.Sprintf("bungyo-%s-%s", a.Transcript.Origin.Role, a.runtime().CacheKey),
	}
	if a.wire.Pending != "" && a.wire.PendingAt == len(a.Transcript.messages) {
		req.Pending = a.wire.Pending
		req.Cheap = true
	}
	req.OnPending = func(id string, sent bool) error {
		a.wire.Pending = id
		a.wire.PendingAt = len(a.Transcript.messages)
		if sent {
			defer a.runtime().Show(a.Transcript.Origin, event.Step{Text: "waiting for its batch"})
		}
		return a.runtime().Emit(event.Save(a.wireKey(), a.wire))
	}
	return req
}

// Waiting reports whether a batch holds the next reply. Telling the model
// anything before it is collected would waste it.
func (a *Agent) Waiting() (bool, error) {
	if err := a.loadWire(); err != nil {
		return false, err
	}
	return a.request().Pending != "", nil
}

// reserve fits the request to what is left of the budget.
func (a *Agent) reserve(ctx context.Context, req *llm.Request, limit int) (*ledger.Hold, error) {
	call := ledger.Call{
		Provider: a.Model.Provider, Model: req.Model, Fallback: req.Fallback, Cheap: req.Cheap && a.Model.Traits.Batch,
		PromptTokens: a.Size(), MinOutput: minOutput, MaxOutput: limit, Fast: req.Fast,
	}
	call.CountedTokens, _ = a.Transcript.size()
	if req.LongCache {
		shared := slices.DeleteFunc(slices.Clone(req.Messages), func(m event.Message) bool { return !m.Shared })
		call.LongTokens = a.fixedTokens() + Tokens(shared...)
	}
	if req.Pending != "" {
		call.OwedUSD = a.wire.PendingUSD
	}
	optional := req.Fallback != "" && req.Pending == "" // a pending batch may be the fallback's
	if optional {
		call.MinOutput = minOutputWithFallback
	}
	hold, err := a.runtime().Ledger.Reserve(ctx, call)
	if optional && errors.Is(err, ledger.ErrBudget) {
		req.Fallback = ""
		return a.reserve(ctx, req, limit)
	}
	if err == nil {
		req.MaxOutput = hold.MaxOutput
	}
	return hold, err
}

// settle books an attempt. Only the last model billed for a complete reply had a
// use for it; any before it declined.
func (a *Agent) settle(hold *ledger.Hold, usage []event.Usage, start time.Time, complete bool, purpose event.Purpose) []event.Event {
	for i := range usage {
		u := &usage[i]
		u.Provider = a.Model.Provider
		u.Conversation = a.Transcript.Name
		u.Purpose = purpose
		if !complete || i < len(usage)-1 {
			u.Purpose = event.Discarded
		}
		if i == len(usage)-1 {
			u.Seconds = time.Since(start).Seconds()
		}
	}
	return hold.Settle(a.Transcript.Origin, usage)
}
