package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/role/orchestrator"
)

const receiptPrefix = "job/"

// ClientInstructions tells another agent how to delegate and review.
func ClientInstructions() string { return orchestrator.Discipline }

// A ClientTool is one of the orchestrator's tools, as another agent is offered it.
type ClientTool = agent.Tool

// What a client's tool can change.
const (
	ReadOnly = agent.ReadOnly
	Starts   = agent.Starts
	Lands    = agent.Lands
	Discards = agent.Discards
)

// ClientTools describes the tools that another agent may call. Only [Served.Run] can run them.
func ClientTools() []ClientTool { return (&orchestrator.Toolbox{Runtime: &agent.Runtime{}}).Tools() }

// A Job is one call of a tool by another agent. It is on record from start to
// finish, so a later process can collect its result or run it again.
type Job struct {
	// ID is also the turn of the call's key, by which a delegation names the job that it last had.
	ID    string
	Tool  string
	Input string
}

func (j Job) conversation() string { return "host." + j.ID }

// A JobResult is how a job ended.
type JobResult struct {
	event.Message
	Receipt Receipt

	with []event.Event // stored together with it
}

// A Receipt is what a job's call and result do not tell. It is part of the store's format.
type Receipt struct {
	// Failed says that the job stopped short of a result, and can be run again.
	Failed bool `json:"failed,omitempty"`
	// Collected says that the client has been sent the whole result.
	Collected bool `json:"collected,omitempty"`
}

var clientOrigin = event.Origin{Role: event.Orchestrator}

// CountJobs returns the number of the session's jobs.
func (r *Served) CountJobs() (int, error) {
	receipts, err := r.parts.runtime.Record.Checkpoints(receiptPrefix)
	return len(receipts), err
}

// SaveStart records that a job is about to run.
func (r *Served) SaveStart(j Job) error {
	call := event.Call{ID: j.ID, Name: j.Tool, Input: r.parts.runtime.Redact(j.Input)}
	message := event.Message{Conversation: j.conversation(), From: event.Assistant, Calls: []event.Call{call}}
	return r.parts.runtime.Emit(event.Save(receiptPrefix+j.ID, Receipt{}), clientOrigin.From(message))
}

// Run runs a job, from its last saved step if it has one. It calls accepted once the job's own work has begun.
func (r *Served) Run(ctx context.Context, j Job, accepted func()) (JobResult, error) {
	tools := r.toolbox.Tools()
	i := slices.IndexFunc(tools, func(t agent.Tool) bool { return t.Name == j.Tool })
	if i < 0 {
		return JobResult{}, fmt.Errorf("there is no tool %q", j.Tool)
	}
	if err := r.prepare(ctx, tools[i].Needs); err != nil {
		return JobResult{}, err
	}
	call := agent.Call{Key: agent.Key{Turn: j.ID, ID: j.ID}, Input: j.Input, Detach: accepted}
	reply, with, err := r.parts.runtime.Use(ctx, clientOrigin, tools[i], call)
	return JobResult{Message: reply, with: with}, err
}

// prepare readies a job that sets this role to work, if any, or says what would stop it.
func (r *Served) prepare(ctx context.Context, role event.Role) error {
	s := r.session
	err := s.learnSecrets(ctx) // the other agent may have written a secret file since
	if err == nil {
		err = s.gate.OpenRequest(ctx, s.Config().Asked, s.stream.emit)
	}
	if err != nil || role == "" {
		return err
	}
	return s.check(s.models()[role])
}

// SaveResult stores a job's result together with the state that it reports, and clears the result of secrets.
// It adds the user's reasons for saying no, since work is held until the client has been given those.
func (r *Served) SaveResult(j Job, result *JobResult) error {
	reasons, err := r.session.Waiting()
	if err != nil {
		return err
	}
	for _, said := range reasons {
		result.Text += "\n\n" + orchestrator.ReasonNote(said)
		result.with = append(result.with, event.Origin{}.From(event.Request{Text: said.Text, Said: []string{said.ID}}))
	}
	result.Text = r.parts.runtime.Redact(result.Text)
	message := event.Message{
		Conversation: j.conversation(), From: event.Tool, CallID: j.ID, Text: result.Text, Images: result.Images, IsError: result.IsError,
	}
	receipt := event.Save(receiptPrefix+j.ID, result.Receipt)
	return r.parts.runtime.Emit(append(result.with, clientOrigin.From(message), receipt)...)
}

// SaveReceipt stores what has become of a job's result.
func (r *Served) SaveReceipt(j Job, receipt Receipt) error {
	return r.parts.runtime.Emit(event.Save(receiptPrefix+j.ID, receipt))
}

// ErrNoJob says that a session has no job with some id.
var ErrNoJob = errors.New("there is no such job")

// LoadJob returns a job from the record, with its result if it has one.
func (r *Served) LoadJob(id string) (Job, *JobResult, error) {
	j := Job{ID: id}
	record := r.parts.runtime.Record
	messages, err := record.Messages(j.conversation())
	if err != nil {
		return j, nil, err
	}
	if len(messages) == 0 {
		return j, nil, ErrNoJob
	}
	j.Tool = messages[0].Calls[0].Name
	j.Input = messages[0].Calls[0].Input
	last := messages[len(messages)-1]
	if last.From != event.Tool {
		return j, nil, nil
	}
	receipt, err := event.Restore[Receipt](record, receiptPrefix+id)
	return j, &JobResult{Message: last, Receipt: receipt}, err
}
