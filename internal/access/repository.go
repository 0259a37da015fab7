package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"bungyo/internal/event"
)

// A Wish is an entry that one of the repository's files asks for.
type Wish struct {
	Grant
	File string
	// Title, Text and Detail, if set, replace those of the usual prompt.
	Title, Text, Detail string
}

// OpenRequest warns of lasting answers that no longer hold. It then puts to the user each wish that has no lasting
// answer or, with nobody to ask, warns of it. A no lasts too.
func (g *Gate) OpenRequest(ctx context.Context, wishes []Wish, emit event.Emitter) error {
	if err := g.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer g.turn.Release(1)
	g.mu.Lock()
	asked := g.request.repositoryAsked
	g.mu.Unlock()
	if asked || g.options.Isolated {
		return nil
	}
	answers, err := g.options.Answers.tidy(emit)
	if err != nil {
		return err
	}
	for _, wish := range wishes {
		if slices.ContainsFunc(answers, wish.IsAnsweredBy) {
			continue
		}
		if err := g.decideWish(ctx, wish, emit); err != nil {
			return err
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.request.repositoryAsked = true
	return nil
}

func (g *Gate) decideWish(ctx context.Context, wish Wish, emit event.Emitter) error {
	kind, _ := KindOf(wish.Access)
	if !kind.RepositoryMayAsk {
		return emit(event.Warning(fmt.Sprintf("%s asks for %s, which only your own configuration can allow", wish.File, wish.Grant)))
	}
	entries := []string{wish.Entry}
	if !g.CanAsk() {
		const format = "%s asks for %s, which is not allowed, because there is nobody to ask; %s gives it"
		return emit(event.Warning(fmt.Sprintf(format, wish.File, wish.Grant, kind.flagAllowing(g.options.Settings, entries))))
	}
	prompt := kind.prompt(event.Need{Subject: wish.Entry, Detail: wish.Detail}, entries)
	prompt.FromRepository = true
	prompt.Title = cmp.Or(wish.Title, kind.entryQuestion, prompt.Title)
	prompt.Text = cmp.Or(wish.Text, fmt.Sprintf("%s asks for %s.", wish.File, wish.Grant)) + " A no is remembered."
	decision, err := g.options.Ask(ctx, prompt)
	if err != nil || decision.Dismissed {
		return err
	}
	if decision.Always || !decision.Yes {
		return g.options.Answers.Keep(decision.Yes, wish.Grant)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.request.entries = append(g.request.entries, wish.Grant)
	return nil
}

// IsAnsweredBy reports whether a lasting answer settles the wish.
func (w Wish) IsAnsweredBy(answer Answer) bool { return !answer.Void && answer.Grant == w.Grant }
