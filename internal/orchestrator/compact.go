package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/text"
)

const (
	maxDigest = 32 << 10 // bytes
	// A compacted conversation holds the digest, and files that have to be read again.
	tokensAfterCompaction = 30_000
	// turnsAhead is how many turns are assumed to follow: two more requests.
	turnsAhead = 6
)

// Compact starts the conversation afresh from a digest, at the user's wish.
func (o *Orchestrator) Compact(ctx context.Context) error {
	if waiting, err := o.agent.Waiting(); err != nil {
		return err
	} else if waiting || len(o.agent.OpenCalls()) > 0 {
		return errors.New("work is under way; let it finish, or say what to do with it, before compacting")
	}
	if !o.compactable() {
		return errors.New("there is nothing to compact")
	}
	return o.compact(ctx, !o.Closed)
}

func (o *Orchestrator) compactable() bool {
	return slices.ContainsFunc(o.agent.Messages(), func(m event.Message) bool { return m.From == event.Assistant })
}

// worthCompacting reports whether a new request is cheaper after compaction. It
// nearly always is for a long conversation whose cache has expired.
func (o *Orchestrator) worthCompacting() bool {
	rate, priced := o.Prices.Rate(o.Model.Provider, o.Model.Name)
	first, later := rate.WriteShort, rate.CacheRead
	if o.Model.Cheap {
		first, later = rate.Input, rate.Input
	}
	compacted := tokensAfterCompaction * (first + turnsAhead*later)
	if ttl := o.Model.Traits.CacheTTL; ttl == 0 || time.Since(o.Answered) < ttl {
		first = later
	}
	return priced && o.compactable() && float64(o.agent.Size())*(first+turnsAhead*later) > compacted
}

// compact starts a new conversation, because providers let no old one be edited.
// Its digest is taken from the record, not written by a model: that is free, and
// keeps the user's words exact. Thinking, file contents and diffs are left behind.
func (o *Orchestrator) compact(ctx context.Context, midway bool) error {
	before := o.agent.Size()
	history, err := o.digest()
	if err != nil {
		return err
	}
	var latest []string
	if midway {
		latest = o.latestResults()
	}
	o.Part++
	if err := o.sit(); err != nil {
		return err
	}
	parts := append(o.surroundings(context.WithoutCancel(ctx)), "This conversation was compacted. Files and diffs that you were shown are gone; read what you need again. So far:", history)
	if decisions := o.Decisions(); len(decisions) > 0 {
		parts = append(parts, "Standing decisions:\n- "+strings.Join(decisions, "\n- "))
	}
	for _, s := range o.Summaries() {
		if s.State == event.InReview {
			parts = append(parts, s.ID+" awaits review: call review with no findings to be shown its diff again.")
		} else if s.State.Open() || s.Request == o.Request {
			parts = append(parts, cmp.Or(s.Report, s.Standing()))
		}
	}
	notice := lead.From(event.Notice{Text: fmt.Sprintf("compacted the orchestrator's conversation of about %d tokens", before)})
	return o.agent.Tell(strings.Join(append(parts, latest...), "\n\n"), append(o.Forget(), o.save(), notice)...)
}

// latestResults returns the start of each result that the model has not yet acted on.
func (o *Orchestrator) latestResults() (results []string) {
	for _, m := range slices.Backward(o.agent.Messages()) {
		if m.From == event.Assistant {
			break
		}
		if m.From == event.Tool {
			results = append(results, "A result of your last turn began:\n"+text.Head(m.Text, min(maxDigest, o.Limit)/8))
		}
	}
	slices.Reverse(results)
	return append(results, "Go on with the user's latest request.")
}

// digest returns the latest of the session's history that fits, and always the
// user's words since the last answer.
func (o *Orchestrator) digest() (string, error) {
	events, err := o.Record.Events(event.Request{}.Type(), event.Answer{}.Type(), event.Question{}.Type(),
		event.Brief{}.Type(), event.Landed{}.Type(), event.Undone{}.Type())
	var entries []string
	room, current := min(maxDigest, o.Limit/2), true
	for _, e := range slices.Backward(events) {
		_, isRequest := e.Body.(event.Request)
		if answer, ok := e.Body.(event.Answer); ok && answer.Final {
			current = false
		}
		entry := digestEntry(e, current)
		if most := min(maxDigest, o.Limit/2) / 4; !current && len(entry) > most {
			entry = text.Head(entry, most) + " [cut]"
		}
		if room -= len(entry); room >= 0 || current && isRequest {
			entries = append(entries, entry)
		} else if !current {
			entries = append(entries, "[Earlier history is left out.]")
			break
		}
	}
	slices.Reverse(entries)
	return strings.Join(entries, "\n\n"), err
}

func digestEntry(e event.Event, current bool) string {
	switch body := e.Body.(type) {
	case event.Request:
		return "The user said:\n" + body.Text
	case event.Answer:
		return "You said:\n" + body.Text
	case event.Question:
		return "You asked:\n" + body.Text
	case event.Brief:
		if !current {
			body.Spec = text.Line(body.Spec, 300)
		}
		return fmt.Sprintf("You briefed %s:\n%s", e.Delegation, body.Spec)
	case event.Landed:
		var files []string
		for _, f := range body.Files {
			files = append(files, f.Path)
		}
		return fmt.Sprintf("%s was accepted: %s", e.Delegation, text.Line(strings.Join(files, ", "), 300))
	}
	return "The user undid " + e.Delegation + "."
}
