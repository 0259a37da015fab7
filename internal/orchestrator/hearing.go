package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"bungyo/internal/check"
	"bungyo/internal/event"
	"bungyo/internal/lazy"
	"bungyo/internal/text"
)

// maxScoutRequest is the most of a request that the scout is given, in bytes.
const maxScoutRequest = 32 << 10

// ErrNoRequest says that there is neither a request nor work to go on with.
var ErrNoRequest = errors.New("there is no request to work on; give one")

// receive starts a run.
func (o *Orchestrator) receive(ctx context.Context, input Input) error {
	if input.Text == "" && len(input.Images) == 0 {
		if len(o.agent.Messages()) == 0 && !o.steered() {
			return ErrNoRequest
		}
		if len(o.open()) > 0 { // the user wants another go at what was left open
			o.Closed, o.Reminded = false, false
		}
		return nil
	}
	if waiting, err := o.agent.Waiting(); err != nil {
		return err
	} else if waiting && len(input.Images) == 0 {
		o.Held = append(o.Held, input.Text)
		return o.Emit(o.save())
	}
	if o.steered() {
		input.Text, o.Held = strings.Join(append(o.Held, input.Text), "\n\n"), nil
	}
	if o.Closed && o.worthCompacting() {
		if err := o.compact(ctx, false); err != nil {
			return err
		}
	}
	return o.hear(ctx, input)
}

// hear passes the user's words on, after whatever the model must know to read them rightly.
func (o *Orchestrator) hear(ctx context.Context, input Input) error {
	ctx = context.WithoutCancel(ctx) // the message is stored for good, so an interrupt must not thin it
	o.seen.Learn(o.agent.Messages())
	var notes []string
	if len(o.agent.Messages()) == 0 {
		if notes = o.surroundings(ctx); o.AutoScout {
			o.ToScout = text.Head(input.Text, maxScoutRequest)
		}
	} else if rules := o.reader(o.Checkout).Conventions(ctx, nil); rules != "" { // they have been edited
		notes = append(notes, rules)
	}
	interrupted := len(o.agent.OpenCalls()) > 0
	for _, s := range o.Summaries() {
		if s.State == event.StateUndone && !slices.Contains(o.Undone, s.ID) {
			o.Undone, notes = append(o.Undone, s.ID), append(notes, s.Standing())
		} else if interrupted && s.Request == o.Request || o.Closed && s.State.Open() {
			notes = append(notes, s.Standing())
		}
	}
	if mentioned := mentions(input.Text); len(mentioned) > 0 {
		if quotes, _ := o.reader(o.Checkout).Quote(ctx, mentioned); quotes != "" { // a word that is no ref is only a word
			notes = append(notes, quotes)
		}
	}
	message := input.Text
	if len(notes) > 0 {
		message = strings.Join(notes, "\n") + "\n\nThe user says:\n" + message
	}
	if o.Closed || o.Request == 0 {
		o.Request, o.Briefed = o.Request+1, false
		o.Serve(o.Request)
	}
	o.Closed, o.Reminded = false, false
	return o.agent.Add([]event.Message{{From: event.User, Text: message, Images: input.Images}},
		event.Origin{}.From(event.Request{Text: input.Text}), o.save())
}

// surroundings returns what a conversation opens with.
func (o *Orchestrator) surroundings(ctx context.Context) (notes []string) {
	if rules := o.reader(o.Checkout).Conventions(ctx, nil); rules != "" {
		notes = append(notes, rules)
	}
	if command := check.Detect(os.DirFS(o.Repo.Root())); command != "" {
		notes = append(notes, fmt.Sprintf("The tests probably run with `%s`.", command))
	}
	if dir := o.Repo.Subdir(); dir != "" {
		notes = append(notes, fmt.Sprintf("The user is in %s/. Your paths and commands start at the repository's root.", dir))
	}
	if o.NoApply {
		notes = append(notes, "The user wants a patch: what you accept is saved as one, and their files stay as they are.")
	}
	return notes
}

// mention is @ref or @"a ref with spaces", but not an address. Japanese puts no space before or after it.
var mention = lazy.Regexp(`(?:^|\W)@(?:"([^"\n]+)"|(([!-~]*)[^\s　、。]*))`)

// mentions returns the words that the user may have meant as refs.
func mentions(request string) (refs []string) {
	for _, match := range mention().FindAllStringSubmatch(request, -1) {
		for _, ref := range match[1:] {
			if ref = strings.TrimRight(ref, ".,;:!?)"); ref != "" && !strings.HasSuffix(ref, "/") && !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// scoutFirst has the scout explore before the first turn, so that the turn can be the brief.
func (o *Orchestrator) scoutFirst(ctx context.Context) error {
	if o.ToScout == "" {
		return nil
	}
	limit := unaskedScouting
	if o.Model.Cheap { // nobody is waiting, the flex tier is slow, and a turn that the scout saves is a whole batch
		limit *= 45
	}
	question := "The user's request:\n" + o.ToScout
	if dir := o.Repo.Subdir(); dir != "" {
		question = "The user is in " + dir + "/.\n" + question
	}
	o.seen.Learn(o.agent.Messages())
	found, err := o.explore(ctx, "scout1", question, limit)
	if failure, ok := errors.AsType[scoutFailure](err); ok {
		err = o.Notify(event.Origin{Role: event.Scout}, "going on without the scout: %v", failure.error)
	}
	if err != nil {
		return err
	}
	if o.ToScout = ""; found == "" {
		return o.Emit(o.save())
	}
	return o.agent.Tell("A scout has looked ahead:\n"+found, o.save())
}
