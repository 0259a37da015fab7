package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
)

const receiptPrefix = "job/"

// A receipt is what a job's conversation, its call and its result, does not tell.
// It is part of the store's format.
type receipt struct {
	// Failed says that the job stopped short of a result, and can be resumed.
	Failed bool `json:"failed,omitempty"`
	// Collected says that the host has been sent the whole result.
	Collected bool `json:"collected,omitempty"`
}

// A reply is what the host is told.
type reply struct {
	text    string
	isError bool
}

// A job is one call of one of the orchestrator's tools. Its id is the turn of the
// call's key, by which a delegation on record names the job that it last had.
type job struct {
	id, tool, input string
	// target is the delegation that the call acts on, if it named one.
	target string
	stop   context.CancelFunc
	done   chan struct{}

	// These are set when done is closed, and guarded by the seat.
	reply
	receipt
	sent int // bytes of a result that is going out in parts
}

func (j *job) running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

func (j *job) conversation() string { return "host." + j.id }

func (j *job) save() event.Event { return agent.Checkpoint(receiptPrefix+j.id, j.receipt) }

var lead = event.Origin{Role: event.Orchestrator}

var errCancelled = errors.New("the host cancelled it")

// start runs a job, from its last saved step if it has one. The seat must be locked.
func (s *seat) start(j *job) error {
	ctx, cancel := context.WithCancel(s.life)
	j.stop, j.done = cancel, make(chan struct{})
	if err := s.host.Emit(j.save(), lead.From(event.Message{
		Conversation: j.conversation(), From: event.Assistant, Calls: []event.Call{{ID: j.id, Name: j.tool, Input: s.host.Redact(j.input)}},
	})); err != nil {
		cancel()
		return err
	}
	s.live = append(slices.DeleteFunc(s.live, func(old *job) bool { return old.id == j.id }), j)
	s.users++
	s.jobs.Go(func() {
		defer cancel()
		result, err := s.run(ctx, j)
		if err != nil && ctx.Err() != nil {
			if err = errCancelled; s.life.Err() != nil {
				err = errors.New("its server was shut down")
			}
		}
		s.finish(j, result, err)
	})
	return nil
}

func (s *seat) run(ctx context.Context, j *job) (agent.Result, error) {
	if err := s.host.Prepare(ctx, kindOf(j.tool).needs...); err != nil {
		return agent.Result{}, err
	}
	tools := s.host.Tools()
	tool := tools[slices.IndexFunc(tools, func(t agent.Tool) bool { return t.Name == j.tool })]
	return tool.Run(ctx, agent.Call{Key: agent.Key{Turn: j.id, ID: j.id}, Input: j.input, Detach: func() {
		s.delegated.CompareAndSwap(false, j.tool == "implement")
	}})
}

// finish stores a job's result together with the state that it reports.
func (s *seat) finish(j *job, result agent.Result, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(j.done)
	defer s.leaveLocked() // first, so that the session is free by the time the host hears of a landing
	j.reply, s.failure = reply{text: s.host.Redact(result.Text + s.landing(j))}, nil
	if mistake, ok := errors.AsType[agent.Mistake](err); ok {
		j.reply, result.With = reply{s.host.Redact(string(mistake)), true}, nil
	} else if err != nil {
		s.fail(j, err)
		result.With = nil
	}
	message := event.Message{Conversation: j.conversation(), From: event.Tool, CallID: j.id, Text: j.text, IsError: j.isError}
	if err := s.host.Emit(append(result.With, lead.From(message), j.save())...); err != nil {
		s.fail(j, err)
	}
	open := s.summary(func(d delegation.Summary) bool { return d.State.Open() })
	// After a failure the next call starts afresh from the record and the settings.
	s.finished = s.finished || j.Failed || kindOf(j.tool).acts && open.ID == ""
}

// landing returns what the user would have seen of a landing at bungyo's own terminal.
func (s *seat) landing(j *job) string {
	if s.summary(func(d delegation.Summary) bool { return d.Call.Turn == j.id }).State != event.StateLanded {
		return ""
	}
	return fmt.Sprintf("\nThe change is uncommitted; `bungyo undo %s` takes it back. This session has cost %s, without your own tokens.",
		fullID(s.name(), j.target), cost(s.host.Ledger.Bill()))
}

func (s *seat) fail(j *job, cause error) {
	j.Failed, s.failure = true, cause
	j.reply = reply{s.host.Redact(s.failed(j, cause.Error())), true}
}

// failed says why a job has no result, and how to go on.
func (s *seat) failed(j *job, cause string) string {
	cause = strings.TrimSuffix(cause, ".")
	if d := s.delegationOf(j); d != "" {
		return fmt.Sprintf("%s failed: %s.\nIts work is kept. Call wait with resume set to go on from its last step, or discard it.", d, cause)
	}
	return fmt.Sprintf("%s failed: %s.", j.tool, cause)
}

// delegationOf returns the delegation that a job is working on, or "".
func (s *seat) delegationOf(j *job) string {
	return cmp.Or(j.target, s.summary(func(d delegation.Summary) bool { return d.Call.Turn == j.id }).ID)
}

// load returns a job by its id, or nil if there is none. The seat must be locked.
func (s *seat) load(id string) (*job, error) {
	if i := slices.IndexFunc(s.live, func(j *job) bool { return j.id == id }); i >= 0 {
		return s.live[i], nil
	}
	j := &job{id: id, stop: func() {}, done: make(chan struct{})}
	close(j.done)
	messages, err := s.host.Record.Messages(j.conversation())
	if len(messages) == 0 {
		return nil, err
	}
	j.tool, j.input = messages[0].Calls[0].Name, messages[0].Calls[0].Input
	if args, _ := agent.Arguments[arguments](j.input); kindOf(j.tool).acts { // it decoded when it was called
		j.target = args.ID
	}
	last := messages[len(messages)-1]
	if last.From != event.Tool { // this process has the session, so the one that ran the job is gone
		j.Failed, j.reply = true, reply{s.failed(j, "its server died"), true}
		return j, nil
	}
	j.reply = reply{last.Text, last.IsError}
	j.receipt, err = agent.Restore[receipt](s.host.Record, receiptPrefix+id)
	return j, err
}
