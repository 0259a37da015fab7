package mcpserver

import (
	"errors"
	"fmt"
	"slices"

	"bungyo/internal/delegation"
)

// An uncollected is a result that the host must read before it goes on with that delegation.
type uncollected struct{ *job }

func (u uncollected) Error() string { return u.id + " has not been collected" }

// submit returns the job for a call. id is the one that the call names, if any.
func (s *seat) submit(tool, input, id string) (*job, error) {
	if tool == "discard" {
		if j, _ := s.find(id, false); id != "" && j != nil { // with none, the tool says what is wrong
			j.stop()
			if <-j.done; id == j.id {
				return j, nil
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &job{id: fmt.Sprintf("j%d", s.count+1), tool: tool, input: input}
	if kindOf(tool).acts {
		j.target = id
	}
	// A host whose call timed out has no id to wait on, and repeats the call.
	i := slices.IndexFunc(s.live, func(old *job) bool {
		return old.tool == tool && old.input == input && (old.running() || len(kindOf(tool).needs) > 0)
	})
	if i >= 0 {
		return s.resume(s.live[i])
	}
	err := s.admit(j)
	if err == nil {
		s.count++
	}
	return j, err
}

// find returns the job that an id names: a delegation's latest, or with no id the oldest uncollected.
func (s *seat) find(id string, resume bool) (j *job, err error) {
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
func (s *seat) latest(id string) (*job, error) {
	if i := slices.IndexFunc(s.live, func(j *job) bool { return j.target == id && j.running() }); i >= 0 {
		return s.live[i], nil
	}
	return s.load(s.summary(func(d delegation.Summary) bool { return d.ID == id }).Call.Turn)
}

// resume runs a failed job again. A call with the same key repeats no step that was saved.
func (s *seat) resume(old *job) (*job, error) {
	if old.running() || !old.Failed {
		return old, nil
	}
	j := &job{id: old.id, tool: old.tool, input: old.input, target: old.target}
	return j, s.admit(j)
}

// admit starts a job, unless it would rule on something that the host has not seen.
func (s *seat) admit(j *job) error {
	if j.target == "" {
		return s.start(j)
	}
	last, err := s.latest(j.target)
	switch {
	case err != nil:
		return err
	case last == nil:
	case last.running():
		return fmt.Errorf("%s is still running; call wait, and read its result first", j.target)
	case !last.Collected && !last.isError && j.tool != "discard":
		return uncollected{last}
	}
	if err := s.start(j); err != nil {
		return err
	}
	// Whatever else the delegation had to say is out of date.
	s.live = slices.DeleteFunc(s.live, func(old *job) bool { return old != j && (old == last || old.target == j.target) })
	return nil
}
