package access

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// startedPrefix begins the key of a checkpoint that is saved before a call's act starts. It is part of the store's format.
const startedPrefix = "host-started/"

// maxOutcome is the most characters of an act's outcome that are recorded.
const maxOutcome = 200

// A journal records one run's external acts, and finds those that earlier runs left unfinished.
type journal struct {
	Run
	started sync.Map // the ids of this run's acts
}

// wasInterrupted reports whether an act may have had its effect already: in this very call, or in one like it whose
// result no model has had.
func (j *journal) wasInterrupted(act Act) (bool, error) {
	if act.External && j.Record == nil {
		return false, errors.New("nothing can act outside the sandbox before a run has begun")
	}
	if !act.External || act.Call == "" {
		return false, nil
	}
	if started, err := event.Restore[bool](j.Record, startedPrefix+act.Call); err != nil || started {
		return true, err
	}
	events, err := j.Record.Events(event.Outside{}.Type(), event.Result{}.Type())
	for _, id := range append(unfinished(events, j.describe(act)), unfinishedCommands(events, act)...) {
		if _, underWay := j.started.Load(id); !underWay {
			return true, err
		}
	}
	return false, err
}

// unfinished returns the ids of the acts like this one that have no outcome, and of which the user has not been told.
func unfinished(events []event.Event, act event.Outside) []string {
	open := map[string]bool{}
	reports := func(d event.Denied) bool { return d.Interrupted && d.Access == act.Access && d.Subject == act.Subject }
	for _, e := range events {
		switch body := e.Body.(type) {
		case event.Result:
			if slices.ContainsFunc(body.Denied, reports) {
				clear(open)
			}
		case event.Outside:
			if body.Access != act.Access || body.Subject != act.Subject || body.Arguments != act.Arguments {
				continue
			}
			if body.Again {
				clear(open)
			}
			open[body.ID] = true
			if body.Outcome != "" {
				delete(open, body.ID)
			}
		}
	}
	return slices.Collect(maps.Keys(open))
}

// unfinishedCommands returns the ids of the models' commands with no outcome that this command may repeat in other words.
// Words cannot tell, so that is all from earlier turns, until a run has ended with an answer or has told the user.
func unfinishedCommands(events []event.Event, act Act) []string {
	open := map[string]bool{}
	for _, e := range events {
		switch body := e.Body.(type) {
		case event.Result:
			if body.Status == event.Done || slices.ContainsFunc(body.Denied, func(d event.Denied) bool { return d.Interrupted }) {
				clear(open)
			}
		case event.Outside:
			areCommands := body.Access == event.AccessCommand && act.Access == event.AccessCommand
			isCheck := body.ID == body.Subject
			if areCommands && !isCheck && path.Dir(body.ID) != path.Dir(act.Call) {
				open[body.ID] = true
			}
			if body.Outcome != "" {
				delete(open, body.ID)
			}
		}
	}
	return slices.Collect(maps.Keys(open))
}

// describe returns an act as the record has it.
func (j *journal) describe(act Act) event.Outside {
	subject := j.Redact(act.Subject)
	return event.Outside{ID: cmp.Or(act.Call, subject), Access: act.Access, Subject: subject, Arguments: j.Redact(act.Arguments)}
}

// start records that an act is about to begin.
func (j *journal) start(act Act, again bool) (event.Outside, error) {
	record := j.describe(act)
	record.Again = again
	j.started.Store(record.ID, true)
	events := []event.Event{act.Origin.From(record)}
	if act.Call != "" {
		events = append(events, event.Save(startedPrefix+act.Call, true))
	}
	return record, j.Emit(events...)
}

// end returns the event that says what came of an act.
func (j *journal) end(act Act, record event.Outside, outcome string) event.Event {
	record.Outcome = text.Line(j.Redact(outcome), maxOutcome) // redacted before it is cut, which could split a secret
	return act.Origin.From(record)
}
