package mcpserver

import (
	"errors"
	"fmt"
	"slices"

	"bungyo/internal/session"
)

// errUnread comes with the job whose result the client must read before it goes on with that delegation.
var errUnread = errors.New("the last result has not been collected")

// submit returns the job for a call. id is the one that the call names, if any.
func (s *servedSession) submit(tool, input, id string) (*job, error) {
	if toolNamed(tool).Effect == session.Discards {
		if j, _ := s.find(id, false); id != "" && j != nil { // with none, the tool says what is wrong
			j.stop()
			<-j.done
			if id == j.call.ID {
				return j, nil
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A client whose call timed out has no id to wait on, and repeats the call.
	args, _ := parseArguments(input) // it decoded when it was called
	onlyOnce := toolNamed(tool).Needs != "" || args.Outside
	i := slices.IndexFunc(s.live, func(old *job) bool {
		sameCall := old.call.Tool == tool && old.call.Input == input
		joinable := old.running() || onlyOnce
		return sameCall && joinable
	})
	if i >= 0 {
		return s.resume(s.live[i])
	}
	j, err := s.admit(newJob(session.Job{ID: fmt.Sprintf("j%d", s.count+1), Tool: tool, Input: input}))
	if err == nil {
		s.count++
	}
	return j, err
}

// find returns the job that an id names: a delegation's latest, or with no id the oldest uncollected.
func (s *servedSession) find(id string, resume bool) (j *job, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case id == "" && len(s.live) == 0:
		return nil, errors.New("no job is waiting to be collected; give the id of an earlier one")
	case id == "":
		j = s.live[0]
	case id[0] == 'd':
		j, err = s.latest(id)
	default:
		j, err = s.load(id)
	}
	switch {
	case err != nil:
		return nil, err
	case j == nil:
		return nil, fmt.Errorf("there is no %s in session %s; give an id that a result began with", id, s.name())
	case resume:
		return s.resume(j)
	}
	return j, nil
}

// latest returns the job that a delegation has or last had, or nil.
func (s *servedSession) latest(id string) (*job, error) {
	if i := slices.IndexFunc(s.live, func(j *job) bool { return j.target == id && j.running() }); i >= 0 {
		return s.live[i], nil
	}
	return s.load(s.delegation(func(d session.ServedDelegation) bool { return d.ID == id }).Call.Turn)
}

// resume runs a failed job again. A call with the same key repeats no step that was saved.
func (s *servedSession) resume(old *job) (*job, error) {
	if old.running() || !old.result.Receipt.Failed {
		return old, nil
	}
	return s.admit(newJob(old.call))
}

// admit starts a job, unless it would rule on something that the client has not seen.
func (s *servedSession) admit(j *job) (*job, error) {
	if j.target == "" {
		return j, s.start(j)
	}
	last, err := s.latest(j.target)
	switch {
	case err != nil:
		return nil, err
	case last == nil:
	case last.running():
		return nil, fmt.Errorf("%s is still running; call wait, and read its result first", j.target)
	case !last.result.Receipt.Collected && !last.result.IsError && toolNamed(j.call.Tool).Effect != session.Discards:
		return last, errUnread
	}
	if err := s.start(j); err != nil {
		return nil, err
	}
	// Whatever else the delegation had to say is out of date.
	s.live = slices.DeleteFunc(s.live, func(old *job) bool {
		sameDelegation := old == last || old.target == j.target
		return old != j && sameDelegation
	})
	return j, nil
}
