package orchestrator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/event"
)

// pastPrefix begins the ref of one of the session's requests, with all that was done for it.
const pastPrefix = "past:"

// A detail is the most bytes that a digest gives to each thing but the user's words. With 0, it is left out.
type detail struct {
	answer, brief, finding, diff, attachment, act int
	// places adds each finding's file and line to its problem.
	places bool
}

// The older a request is, the less is said of it. The user's own words are always whole.
var (
	earlierDetail  = detail{answer: 300, act: 80}
	previousDetail = detail{answer: 8 << 10, brief: 1000, finding: 300, act: 200}
	currentDetail  = detail{answer: 8 << 10, brief: 16 << 10, finding: 16 << 10, attachment: 8 << 10, act: 400, places: true}
	fullDetail     = detail{answer: 1 << 20, brief: 1 << 20, finding: 1 << 20, diff: 1 << 20, attachment: 1 << 20, act: 1 << 20, places: true}
)

// pastRequests returns events of these types, grouped by the request that they were for.
func pastRequests(record agent.Record, more ...string) (requests [][]event.Event, err error) {
	types := []string{
		event.Request{}.Type(), event.Answer{}.Type(), event.Question{}.Type(), event.Brief{}.Type(),
		event.Review{}.Type(), event.Landed{}.Type(), event.Undone{}.Type(), event.Said{}.Type(), event.Outside{}.Type(),
	}
	events, err := record.Events(append(types, more...)...)
	answered := true
	for _, e := range events {
		if said, ok := e.Body.(event.Said); ok && said.Declined == "" { // a request holds the words
			continue
		}
		_, isRequest := e.Body.(event.Request)
		startsAnother := isRequest && answered
		if len(requests) == 0 || startsAnother {
			requests = append(requests, nil)
			answered = false
		}
		requests[len(requests)-1] = append(requests[len(requests)-1], e)
		if answer, ok := e.Body.(event.Answer); ok && answer.Final {
			answered = true
		}
	}
	return requests, err
}

// readPast returns all that the record holds of the request with this number.
func readPast(record agent.Record, number string) (string, error) {
	requests, err := pastRequests(record, event.Diff{}.Type())
	if err != nil {
		return "", err
	}
	n, _ := strconv.Atoi(number)
	if n < 1 || n > len(requests) {
		return "", agent.Mistakef("There is no %s%s; the requests are numbered 1 to %d.", pastPrefix, number, len(requests))
	}
	var d digest
	d.add(requests[n-1], n, fullDetail, true)
	return d.String() + "\n", nil
}

// A digest is a session's history in few words. It is taken from the record, and not
// written by a model: that is free, and keeps the user's words exact.
type digest struct {
	entries []digestLine
	// wordsLeftOut says that the user's words alone were more than the model's window holds.
	wordsLeftOut bool
}

type digestLine struct {
	text    string
	rank    rank
	current bool
}

// A rank says how hard a digest tries to keep an entry. The lowest goes first.
type rank int

const (
	narrative rank = iota
	decided        // what the model has decided and may still have to act on
	usersWords
)

// newDigest describes the requests. If open is set, the last of them is still being worked on.
func newDigest(requests [][]event.Event, open bool) digest {
	var d digest
	previous := len(requests) - 1
	if open {
		previous--
	}
	for i, events := range requests {
		level := earlierDetail
		switch {
		case i == previous:
			level = previousDetail
		case i > previous:
			level = currentDetail
		}
		d.add(events, i+1, level, i > previous)
	}
	return d
}

// add describes the request with this number.
func (d *digest) add(events []event.Event, request int, level detail, current bool) {
	line := func(text string, r rank) {
		if text != "" {
			d.entries = append(d.entries, digestLine{text: text, rank: r, current: current})
		}
	}
	for i, e := range events {
		if act, ok := e.Body.(event.Outside); ok {
			line(outsideEntry(act, events[i+1:], level.act), rankOf(e, current))
			continue
		}
		line(digestEntry(e, request, level), rankOf(e, current))
		// In an answered request, a later brief has taken up the steps that were left.
		if current || !slices.ContainsFunc(events[i+1:], startsDelegation) {
			line(nextEntry(e), decided)
		}
	}
}

func startsDelegation(e event.Event) bool {
	b, isBrief := e.Body.(event.Brief)
	return isBrief && !b.Revision
}

func rankOf(e event.Event, current bool) rank {
	switch e.Body.(type) {
	case event.Request, event.Said:
		return usersWords
	case event.Review, event.Outside:
		if current {
			return decided
		}
	}
	return narrative
}

// fit leaves out entries until the model's own take at most own bytes, and all take at most total.
// Those of the lowest rank go first, from the oldest on. The user's words in an open request always stay.
func (d *digest) fit(own, total int) {
	keep := make([]bool, len(d.entries))
	// fill keeps the newest entries of a rank that fit, and returns the room that is left.
	fill := func(r rank, room int) int {
		for i, e := range slices.Backward(d.entries) {
			if e.rank == r {
				room -= len(e.text)
				keep[i] = room >= 0
			}
		}
		return room
	}
	room := min(own, fill(usersWords, total))
	fill(narrative, fill(decided, room))

	var kept []digestLine
	for i, e := range d.entries {
		byUser := e.rank == usersWords
		always := byUser && e.current
		if keep[i] || always {
			kept = append(kept, e)
		} else if byUser {
			d.wordsLeftOut = true
		}
	}
	if len(kept) < len(d.entries) {
		kept = slices.Insert(kept, 0, digestLine{text: historyCutNote})
	}
	d.entries = kept
}

// forScout words the orchestrator's entries for another reader.
func (d *digest) forScout() {
	for i, e := range d.entries {
		d.entries[i].text = inThirdPerson(e.text)
	}
}

func (d *digest) String() string {
	var lines []string
	for _, e := range d.entries {
		lines = append(lines, e.text)
	}
	return strings.Join(lines, "\n")
}

// outsideEntry words an act outside the sandbox for a digest, with at most limit bytes for each of its parts. It returns ""
// if a later event tells of the same act, so a start is only shown if it has no end.
func outsideEntry(act event.Outside, later []event.Event, limit int) string {
	isSame := func(e event.Event) bool {
		other, ok := e.Body.(event.Outside)
		return ok && other.ID == act.ID
	}
	if slices.ContainsFunc(later, isSame) {
		return ""
	}
	what := "`" + shortened(act.Subject, limit) + "`"
	if act.Arguments != "" {
		what += " " + shortened(act.Arguments, limit)
	}
	if act.Outcome == "" {
		return "Outside the sandbox, " + what + " was interrupted, and may have had its effect."
	}
	return fmt.Sprintf("Outside the sandbox, %s: %q", what, shortened(act.Outcome, limit))
}
