package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

// A job is one call of one of the orchestrator's tools, while it runs and until its result is collected.
type job struct {
	call session.Job
	// target is the delegation that the call acts on, if it named one.
	target string
	stop   context.CancelFunc
	done   chan struct{}

	// These are set when done is closed, and guarded by the session's lock.
	result session.JobResult
	sent   int // bytes of a result that is going out in parts
}

func newJob(call session.Job) *job {
	j := &job{call: call, stop: func() {}, done: make(chan struct{})}
	if toolNamed(call.Tool).Effect.TargetsDelegation() {
		args, _ := parseArguments(call.Input) // it decoded when it was called
		j.target = args.ID
	}
	return j
}

func (j *job) running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

var (
	errCancelled = errors.New("the client cancelled it")
	errShutDown  = errors.New("its server was shut down")
	errDied      = errors.New("its server died")
)

// start runs a job, from its last saved step if it has one. The session must be locked.
func (s *servedSession) start(j *job) error {
	if err := s.run.SaveStart(j.call); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(s.server.life)
	j.stop = cancel
	s.forget(j)
	s.live = append(s.live, j)
	s.users++
	s.server.jobs.Go(func() {
		defer cancel()
		result, err := s.run.Run(ctx, j.call, func() { s.delegated.CompareAndSwap(false, toolNamed(j.call.Tool).Effect == session.Starts) })
		switch {
		case err != nil && s.server.life.Err() != nil:
			err = errShutDown
		case err != nil && ctx.Err() != nil:
			err = errCancelled
		}
		s.finish(j, result, err)
	})
	return nil
}

// forget takes a job off the list of those that have not been collected.
func (s *servedSession) forget(j *job) {
	s.live = slices.DeleteFunc(s.live, func(old *job) bool { return old.call.ID == j.call.ID })
}

// finish stores a job's result together with the state that it reports.
func (s *servedSession) finish(j *job, result session.JobResult, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(j.done)
	defer s.leaveLocked() // first, so that the session is free by the time the client hears of a landing
	j.result = result
	s.failure = err
	if err != nil {
		j.result = s.failed(j, err)
	} else if !result.IsError {
		j.result.Text += s.landingNote(j)
	}
	if err := s.run.SaveResult(j.call, &j.result); err != nil {
		s.failure = err
		j.result = s.failed(j, err)
	}
	open := s.delegation(func(d session.ServedDelegation) bool { return d.State.Open() })
	closedTheLast := toolNamed(j.call.Tool).Effect.TargetsDelegation() && open.ID == ""
	// After a failure the next call starts afresh from the record and the settings.
	s.finished = s.finished || j.result.Receipt.Failed || closedTheLast
}

// landingNote returns what the user would have seen of a landing at bungyo's own terminal.
func (s *servedSession) landingNote(j *job) string {
	if s.delegationWith(j).State != event.StateLanded {
		return ""
	}
	bill := s.run.Bill()
	cost := report.Dollars(bill.CostUSD)
	if slices.ContainsFunc(bill.Lines, func(l event.BillLine) bool { return l.Subscription }) {
		cost += " at list prices"
	}
	return fmt.Sprintf("\nThe change is uncommitted; `bungyo undo %s` takes it back. "+
		"This session has cost %s, without your own tokens.", fullID(s.name(), j.target), cost)
}

// failed says why a job has no result, and how to go on.
func (s *servedSession) failed(j *job, err error) session.JobResult {
	cause := strings.TrimSuffix(err.Error(), ".")
	text := fmt.Sprintf("%s failed: %s.", j.call.Tool, cause)
	if d := s.delegationOf(j); d != "" {
		text = fmt.Sprintf("%s failed: %s.\nIts work is kept. "+
			"Call wait with resume set to go on from its last step, or discard it.", d, cause)
	}
	return session.JobResult{Message: event.Message{Text: text, IsError: true}, Receipt: session.Receipt{Failed: true}}
}

// delegationWith returns the delegation whose latest job this is, or the zero value.
func (s *servedSession) delegationWith(j *job) session.ServedDelegation {
	return s.delegation(func(d session.ServedDelegation) bool { return d.Call.Turn == j.call.ID })
}

// delegationOf returns the id of the delegation that a job is working on, or "".
func (s *servedSession) delegationOf(j *job) string { return cmp.Or(j.target, s.delegationWith(j).ID) }

// load returns a job by its id, or nil if there is none. The session must be locked.
func (s *servedSession) load(id string) (*job, error) {
	if i := slices.IndexFunc(s.live, func(j *job) bool { return j.call.ID == id }); i >= 0 {
		return s.live[i], nil
	}
	call, result, err := s.run.LoadJob(id)
	if errors.Is(err, session.ErrNoJob) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	j := newJob(call)
	close(j.done)
	if result == nil { // this process has the session, so the one that ran the job is gone
		j.result = s.failed(j, errDied)
	} else {
		j.result = *result
	}
	return j, nil
}
