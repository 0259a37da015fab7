package e2e

import (
	"fmt"
	"strings"

	"bungyo/internal/fakellm"
)

// observe checks the properties at one moment.
func (j *plannedJob) observe(m moment) {
	j.checkLandings()
	switch {
	case m.act != nil:
		j.checkAct(m.act)
	case m.request.Offers(orchestrator):
		j.tell("the orchestrator is asked")
		j.checkMemory(m.request)
	case m.request.Offers(implementer):
		j.tell("the implementer is asked")
		if s := j.steps[j.current]; s.delegation == "" {
			j.delegations++
			s.delegation = fmt.Sprint("d", j.delegations)
		}
	default:
		j.tell("the scout is asked")
	}
}

func (j *plannedJob) checkAct(a *outsideAct) {
	j.tell(fmt.Sprintf("the %s %s happens", a.kind, a.name))
	a.times++
	if a.times > 1 {
		j.t.Errorf("a %s happened twice: %s", a.kind, a.name)
	}
	if !a.approved {
		j.t.Errorf("a %s happened unapproved: %s", a.kind, a.name)
	}
	if len(j.unheard) > 0 {
		j.t.Errorf("a %s happened before the user was heard: %s, and %q", a.kind, a.name, j.unheard)
	}
}

func (j *plannedJob) checkLandings() {
	for _, s := range j.steps {
		switch there := s.file != "" && j.w.Exists(s.file); {
		case there && s.thrownAway:
			j.t.Fatalf("a change that the user threw away is back: %s", s.file)
		case there && !s.landed:
			j.tell(s.file + " has landed")
			s.landed = true
			if len(j.unheard) > 0 {
				j.t.Errorf("a change landed before the user was heard: %s, and %q", s.file, j.unheard)
			}
		}
	}
}

// checkMemory checks that the orchestrator is given all the user's words so far, and knows which
// commands have run, whatever has become of its conversation.
func (j *plannedJob) checkMemory(r *fakellm.Request) {
	j.heard = append(j.heard, j.unheard...)
	j.unheard = nil
	for _, word := range j.heard {
		if !strings.Contains(r.Seen, word) {
			j.t.Errorf("the orchestrator lacks a word: %s", word)
		}
	}
	for _, a := range j.acts() {
		hasRun := a.kind == commandAct && a.times > 0
		if hasRun && !strings.Contains(string(r.Body), a.name) {
			j.t.Errorf("the orchestrator has lost a command that ran: %s", a.name)
		}
	}
}

// checkEnd checks that the properties did not hold merely because nothing was done.
func (j *plannedJob) checkEnd() {
	for _, s := range j.steps {
		if s.disturbed {
			continue
		}
		for _, a := range s.acts() {
			if a.consent != saysNo && a.times == 0 {
				j.t.Errorf("a %s that the user wanted never happened: %s", a.kind, a.name)
			}
		}
		if s.file != "" && !s.landed {
			j.t.Errorf("a change that nothing disturbed never landed: %s", s.file)
		}
	}
}
