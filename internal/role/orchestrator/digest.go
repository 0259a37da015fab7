package orchestrator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/event"
)

// pastPrefix begins the ref of one of the session's requests, with all that was done for it.
const pastPrefix = "past:"

const historyCutNote = "[Earlier history is left out.]"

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
func pastRequests(record event.Record, more ...string) (requests [][]event.Event, err error) {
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
func readPast(record event.Record, number string) (string, error) {
	requests, err := pastRequests(record, event.Diff{}.Type())
	if err != nil {
		return "", err
	}
	n, _ := strconv.Atoi(number)
	if n < 1 || n > len(requests) {
		return "", agent.Mistakef("There is no %s%s; the requests are numbered 1 to %d.", pastPrefix, number, len(requests))
	}
	d := digest{author: "You"}
	d.add(requests[n-1], n, fullDetail, true)
	return d.String() + "\n", nil
}

// A digest is a session's history in few words. It is taken from the record, and not
// written by a model: that is free, and keeps the user's words exact.
type digest struct {
	// author is what the reader calls the orchestrator.
	author  string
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
func newDigest(author string, requests [][]event.Event, open bool) digest {
	d := digest{author: author}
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
	line := func(r rank, text string) {
		d.entries = append(d.entries, digestLine{text: text, rank: r, current: current})
	}
	excerpt := func(r rank, heading, body string, limit int) {
		if limit > 0 && body != "" {
			line(r, heading+shortened(body, limit))
		}
	}
	mayMatter := narrative
	if current {
		mayMatter = decided
	}
	for i, e := range events {
		switch body := e.Body.(type) {
		case event.Request:
			line(usersWords, requestEntry(body, request, level.attachment))
		case event.Said: // the words follow, in the request that gave them to the model
			line(usersWords, declinedNote(body.Declined))
		case event.Answer:
			excerpt(narrative, d.author+": ", body.Text, level.answer)
		case event.Question: // without it, the user's answer means nothing
			excerpt(narrative, d.author+" asked: ", body.Text, previousDetail.answer)
		case event.Brief:
			excerpt(narrative, d.author+" briefed "+e.Delegation+": ", body.Spec, level.brief)
			takenUp := !current && slices.ContainsFunc(events[i+1:], startsDelegation)
			if body.Next != "" && !takenUp {
				line(decided, d.author+" left for after "+e.Delegation+": "+body.Next)
			}
		case event.Diff:
			excerpt(narrative, "The diff of "+cmp.Or(e.Delegation, "the user's work")+":\n", body.Text, level.diff)
		case event.Review:
			excerpt(mayMatter, d.author+" found in "+e.Delegation+": ", problems(body.Findings, level.places), level.finding)
		case event.Outside:
			if !endsLater(body, events[i+1:]) {
				line(mayMatter, outsideEntry(body, level.act))
			}
		case event.Undone:
			line(narrative, "The user undid "+changeName(e.Delegation, body.Command)+".")
		case event.Landed:
			line(narrative, landedEntry(e.Delegation, body))
		}
	}
}

func startsDelegation(e event.Event) bool {
	b, isBrief := e.Body.(event.Brief)
	return isBrief && !b.Revision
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

func (d *digest) String() string {
	var lines []string
	for _, e := range d.entries {
		lines = append(lines, e.text)
	}
	return strings.Join(lines, "\n")
}
