package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

const (
	// maxOwnHistory is the most bytes of a digest that are not the user's words.
	maxOwnHistory = 32 << 10
	// windowBytes is how many bytes of digest each token of the model's window allows. That fills about half of it.
	windowBytes = 2
)

const (
	digestHeading = "The session so far, in short. Read past:N for request N in full, with its briefs and diffs.\n"
	showAgainNote = " awaits review: call review with no findings to be shown its diff again."
	goOnMessage   = "Go on with the user's latest request. Files and diffs that you were shown are gone; read what you need again."
)

// Compact starts the conversation afresh from a digest, at the user's wish.
func (o *Orchestrator) Compact(ctx context.Context) error {
	waiting, err := o.agent.Waiting()
	if err != nil {
		return err
	}
	if waiting || len(o.transcript.OpenCalls()) > 0 || o.state.Opening != nil {
		return errors.New("work is under way; let it finish, or say what to do with it, before compacting")
	}
	if !o.compactable() {
		return errors.New("there is nothing to compact")
	}
	return o.compact(ctx)
}

func (o *Orchestrator) compactable() bool {
	return slices.ContainsFunc(o.transcript.Recorded(), isAssistant)
}

// compact starts a new conversation, because providers let no old one be edited.
// Reasoning, file contents and diffs are left behind.
func (o *Orchestrator) compact(ctx context.Context) error {
	before := o.agent.Size()
	requests, err := pastRequests(o.runtime.Record)
	if err != nil {
		return err
	}
	landed, err := o.delegations.News(ctx)
	if err != nil {
		return err
	}
	history, with := o.history(requests, !o.state.Closed)
	history = append(history, landed.All...)
	with = append(with, landed.With...)
	for _, s := range o.delegations.Summaries() {
		if s.State == event.InReview {
			history = append(history, s.ID+showAgainNote)
		} else if s.State.Open() || s.Request == o.state.Request {
			history = append(history, cmp.Or(s.Report, s.Standing()))
		}
	}
	history = append(history, o.options.Settings()...)
	if !o.state.Closed {
		history = append(append(history, o.latestResults()...), goOnMessage)
	}
	images := unseenImages(o.transcript.Messages())
	if err := o.nextConversation(); err != nil {
		return err
	}
	if len(images) > 0 {
		history = append(history, imageRefsNote(images))
	}
	messages := o.toolbox.surroundings(context.WithoutCancel(ctx))
	messages = append(messages, event.Message{From: event.User, Text: strings.Join(history, "\n\n"), Images: images})
	notice := event.Notice{Text: fmt.Sprintf("compacted the orchestrator's conversation of about %d tokens", before)}
	with = append(with, o.checkpoint(), origin.From(notice))
	return o.transcript.Add(messages, append(o.delegations.Forget(), with...)...)
}

func (o *Orchestrator) nextConversation() error {
	o.state.Part++
	return o.openConversation()
}

// history returns the paragraphs that tell a new conversation of these requests, and any warning for the user.
func (o *Orchestrator) history(requests [][]event.Event, open bool) (paragraphs []string, warnings []event.Event) {
	d := newDigest("You", requests, open)
	d.fit(min(maxOwnHistory, o.toolbox.Limit/2), cmp.Or(o.options.Model.Traits.Window*windowBytes, o.toolbox.Limit))
	if d.wordsLeftOut {
		warnings = append(warnings, origin.From(event.Notice{Warning: true, Text: fmt.Sprintf(
			"your earliest requests no longer fit the context window of %s; repeat any rule from them that still holds",
			o.options.Model.Name)}))
	}
	paragraphs = append(paragraphs, digestHeading+d.String())
	if decisions := o.delegations.Decisions(); len(decisions) > 0 {
		paragraphs = append(paragraphs, "Standing decisions:\n- "+strings.Join(decisions, "\n- "))
	}
	return paragraphs, warnings
}

// latestResults returns the start of each result that the model has not yet acted on. A call that
// was not carried out has left no event, so its brief or findings are repeated from the turn.
func (o *Orchestrator) latestResults() (results []string) {
	recorded := o.transcript.Recorded()
	latest := lastIndex(recorded, isAssistant)
	room := min(maxOwnHistory, o.toolbox.Limit)
	if slices.ContainsFunc(recorded[latest+1:], func(m event.Message) bool { return m.IsError }) {
		turn := shortened(asText(partsOf(recorded[latest])), room/2)
		results = append(results, "Your last turn, of which some calls were not carried out:"+turn)
	}
	for _, m := range recorded[latest+1:] {
		if m.From == event.Tool {
			results = append(results, "A result of your last turn began:"+tagged("result", text.Head(m.Text, room/8)))
		}
	}
	return results
}

// unseenImages returns the user's images that the model has not yet had a turn on. A compaction must keep them: a new
// screenshot may be the very reason for it.
func unseenImages(messages []event.Message) (images []event.Image) {
	for _, m := range messages {
		images = append(images, usersImages(m)...)
		if m.From == event.Assistant {
			images = nil
		}
	}
	return images
}
