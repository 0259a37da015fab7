package orchestrator

import (
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/event"
)

// pastPrefix begins the ref of one of the session's requests, with all that was done for it.
const pastPrefix = "past:"

// A detail is the most bytes that a digest gives to each thing but the user's words. With 0, it is left out.
type detail struct{ answer, brief, finding, diff, attachment int }

// The older a request is, the less is said of it. The user's own words are always whole.
var (
	earlierDetail  = detail{answer: 300}
	previousDetail = detail{answer: 8 << 10, brief: 1000, finding: 300}
	currentDetail  = detail{answer: 8 << 10, brief: 16 << 10, finding: 1000, attachment: 8 << 10}
	fullDetail     = detail{answer: 1 << 20, brief: 1 << 20, finding: 1 << 20, diff: 1 << 20, attachment: 1 << 20}
)

// pastRequests returns events of these types, grouped by the request that they were for.
func pastRequests(record agent.Record, more ...string) (requests [][]event.Event, err error) {
	types := []string{
		event.Request{}.Type(), event.Answer{}.Type(), event.Question{}.Type(), event.Brief{}.Type(),
		event.Review{}.Type(), event.Landed{}.Type(), event.Undone{}.Type(), event.Said{}.Type(),
	}
	events, err := record.Events(append(types, more...)...)
	answered := true
	for _, e := range events {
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
		return "", noSuchPastMistake(number, len(requests))
	}
	var entries []string
	for _, e := range requests[n-1] {
		if entry := digestEntry(e, n, fullDetail); entry != "" {
			entries = append(entries, entry)
		}
	}
	return strings.Join(entries, "\n") + "\n", nil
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
	byUser  bool
	current bool
}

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
		for _, e := range events {
			_, byUser := e.Body.(event.Request)
			if text := digestEntry(e, i+1, level); text != "" {
				d.entries = append(d.entries, digestLine{text: text, byUser: byUser, current: i > previous})
			}
		}
	}
	return d
}

// fit leaves out the oldest entries until the model's own take at most own bytes,
// and all take at most total. None of the user's words goes while anything else is kept.
func (d *digest) fit(own, total int) {
	words := 0
	for _, e := range d.entries {
		if e.byUser {
			words += len(e.text)
		}
	}
	ownRoom := min(own, total-words)
	wordRoom := total
	var kept []digestLine
	for _, e := range slices.Backward(d.entries) {
		room := &ownRoom
		if e.byUser {
			room = &wordRoom
		}
		*room -= len(e.text)
		if *room >= 0 || e.byUser && e.current {
			kept = append(kept, e)
		} else if e.byUser {
			d.wordsLeftOut = true
		}
	}
	if len(kept) < len(d.entries) {
		kept = append(kept, digestLine{text: historyCutNote})
	}
	slices.Reverse(kept)
	d.entries = kept
}

func (d *digest) String() string {
	var lines []string
	for _, e := range d.entries {
		lines = append(lines, e.text)
	}
	return strings.Join(lines, "\n")
}
