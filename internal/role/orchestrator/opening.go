package orchestrator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/role/scout"
)

// turnsPerRequest is how often a request's opening is expected to be read from the cache: once for each review.
const turnsPerRequest = 2

const earlierImagesNote = "These images came with an earlier request."

// openRequest gives the model a new request, with what the scout found for it. That goes
// at the end of the conversation, or after a digest in a new one: whichever is cheaper.
func (o *Orchestrator) openRequest(ctx context.Context) error {
	if o.state.Opening == nil {
		return nil
	}
	requests, err := pastRequests(o.runtime.Record)
	if err != nil {
		return err
	}
	earlier := withoutLatestRequest(requests)
	report, err := o.scoutAhead(ctx, earlier)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the messages are stored for good, so an interrupt must not leave parts out
	news := o.checkoutNews(ctx)
	landed, err := o.delegations.News(ctx)
	if err != nil {
		return err
	}
	o.learnSeen()
	messages, err := o.opening(ctx, o.toolbox, len(o.transcript.Messages()) == 0, slices.Concat(news, landed.Changed), report)
	if err != nil {
		return err
	}
	var with []event.Event
	// A digest would drop the code that the model is to go on from, with no scout to bring it back.
	unscouted := o.onlyAgrees(earlier) || report.Answer == scoutPausedMessage
	needsCode := o.options.AutoScout && unscouted
	mayStartAfresh := o.compactable() && len(o.open()) == 0 && !o.options.OneConversation && !needsCode
	if o.state.Behind || mayStartAfresh {
		history, warnings := o.history(earlier, false)
		fresh := *o.toolbox
		fresh.Memory = NewMemory()
		fromDigest, err := o.opening(ctx, &fresh, true, slices.Concat(history, news, landed.All), report)
		if err != nil {
			return err
		}
		fromDigest = withLatestImages(fromDigest, o.transcript.Messages())
		if o.state.Behind || o.cheaperFromDigest(messages, fromDigest) {
			if err := o.nextConversation(); err != nil {
				return err
			}
			messages, with = fromDigest, warnings
		}
	}
	o.noteUndone()
	o.state.Opening = nil
	o.state.Behind = false
	return o.transcript.Add(messages, slices.Concat(with, landed.With, []event.Event{o.checkpoint()})...)
}

// withLatestImages adds the last images that the user sent to a new conversation's opening, unless that brings
// its own. A digest has only words, and the new request may be about the picture.
func withLatestImages(opening, past []event.Message) []event.Message {
	hasImages := func(m event.Message) bool { return len(usersImages(m)) > 0 }
	if slices.ContainsFunc(opening, hasImages) {
		return opening
	}
	for _, m := range slices.Backward(past) {
		if hasImages(m) {
			images := usersImages(m)
			return append(opening, event.Message{From: event.User, Text: earlierImagesNote + " " + imageRefsNote(images), Images: images})
		}
	}
	return opening
}

// usersImages returns those of a message's images that no tool gave.
func usersImages(m event.Message) (images []event.Image) {
	for _, part := range partsOf(m) {
		if part.From == event.User {
			images = append(images, part.Images...)
		}
	}
	return images
}

// imageRefsNote tells the model how to pass the user's images on.
func imageRefsNote(images []event.Image) string {
	var refs []string
	for _, image := range images {
		if image.Ref != "" {
			refs = append(refs, image.Ref)
		}
	}
	if len(refs) == 0 {
		return ""
	}
	return "To show the implementer the user's images, put these in files: " + strings.Join(refs, ", ")
}

// checkoutNews returns what may have changed since the last request: the state of git, the user's files and the settings.
func (o *Orchestrator) checkoutNews(ctx context.Context) []string {
	var p preface
	p.add(o.toolbox.Trees.Describe(ctx))
	// A checkout that cannot be read is reported when a tool needs it.
	if changed, _ := o.toolbox.Trees.ChangedSince(ctx); len(changed) > 0 {
		p.add("Since the last request, the user has changed: " + text.List(changed, 20))
	}
	return append(p.notes, o.options.Settings()...)
}

// withoutLatestRequest takes the words that are being opened off the end of the history.
func withoutLatestRequest(requests [][]event.Event) [][]event.Event {
	last := len(requests) - 1
	events := requests[last]
	for i, e := range slices.Backward(events) {
		if _, isRequest := e.Body.(event.Request); isRequest && i > 0 {
			return append(requests[:last], slices.Delete(events, i, i+1))
		}
	}
	return requests[:last]
}

// opening writes the messages of the new request for a model that has been shown what the toolbox remembers.
func (o *Orchestrator) opening(ctx context.Context, t *Toolbox, first bool, notes []string, report scout.Report) ([]event.Message, error) {
	var messages []event.Message
	if first {
		messages = t.surroundings(ctx)
	}
	p := preface{notes: slices.Clone(notes)}
	p.add(strings.TrimSpace(t.projectNews()))
	messages = append(messages, o.userMessage(ctx, t, p, *o.state.Opening, true))
	found, err := t.quoteReport(ctx, report)
	if found.Text != "" {
		messages = append(messages, scoutMessage(o.state.Request, found))
	}
	return messages, err
}

// cheaperFromDigest compares what each way of opening a request adds to its bill.
func (o *Orchestrator) cheaperFromDigest(goingOn, fromDigest []event.Message) bool {
	prices := o.promptPrices()
	reread := turnsPerRequest * prices.read
	past := o.transcript.Messages()
	if len(past) > 0 && past[0].Shared && fromDigest[0].Shared { // both begin alike
		past, fromDigest = past[1:], fromDigest[1:]
	}
	pastCost := costOfGoingOn(past, prices)
	if ttl := o.options.Model.Traits.CacheTTL; ttl > 0 && time.Since(o.state.Answered) >= ttl {
		pastCost = float64(agent.Tokens(past...)) * prices.write
	}
	pastCost += float64(agent.Tokens(past...)) * reread
	added := float64(agent.Tokens(fromDigest...) - agent.Tokens(goingOn...))
	return added*(prices.write+reread)+minSaving < pastCost
}

// surroundings returns the message that every conversation in this repository opens with, if there is anything to say.
func (t *Toolbox) surroundings(ctx context.Context) []event.Message {
	var p preface
	p.quote(t.conventions(ctx, []string{t.Checkout.Subdir}))
	p.add(skillsNote(t.Checkout.Files.Skills(ctx)))
	if checks := t.Delegations.RequiredChecks(); len(checks) > 0 {
		p.add("Every brief must also pass `" + strings.Join(checks, "`, `") + "`, so its acceptance may be [].")
	}
	if t.Checkout.Subdir != "" {
		p.add(fmt.Sprintf("The user is in %s/. Your paths and commands start at the repository's root.", t.Checkout.Subdir))
	}
	if len(p.notes) == 0 {
		return nil
	}
	return []event.Message{{From: event.User, Text: strings.Join(p.notes, "\n"), Quotes: p.quotes, Shared: true}}
}
