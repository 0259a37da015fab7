package delegation

import (
	"cmp"
	"context"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// This file tells the orchestrator what has become of landed changes. The record only says that
// they landed; whether they are still there, or committed, is asked of the checkout.

// toldKey names the checkpoint of the latest note on each change, by its id. A change that is as it landed has none.
const toldKey = "checkout/told"

// News is what the orchestrator must be told of landed changes.
type News struct {
	// Changed is what differs from all that it has been told. All is for a conversation that starts afresh from a digest.
	Changed, All []string
	// Lost says that Changed has work which the model takes to be in the user's files, and is not.
	Lost bool
	// With records that it has been told, once stored.
	With []event.Event
}

// News looks for the landed changes in the checkout.
func (m *Manager) News(ctx context.Context) (news News, err error) {
	landed := m.finished(event.StateLanded)
	if len(landed) == 0 {
		return news, nil
	}
	told, err := event.Restore[map[string]string](m.options.Runtime.Record, toldKey)
	if err != nil {
		return news, err
	}
	fates, err := m.options.Repo.Survey(ctx, spansOf(landed))
	notes := map[string]string{}
	for i, fate := range fates {
		id := landed[i].ID
		note := fateNote(id, fate)
		if note != "" {
			notes[id] = note
			news.All = append(news.All, note)
		}
		if note != told[id] {
			news.Changed = append(news.Changed, cmp.Or(note, id+" is in the checkout, whole and uncommitted."))
			news.Lost = news.Lost || fate.Presence != workspace.Whole
		}
	}
	if len(news.Changed) > 0 {
		news.With = []event.Event{event.Save(toldKey, notes)}
	}
	return news, err
}

func fateNote(id string, fate workspace.Fate) string {
	loss := describeLoss(id, fate)
	switch {
	case loss != "" && fate.Committed:
		return loss + ". The rest is committed."
	case loss != "":
		return loss + "."
	case fate.Committed:
		return id + " is committed."
	}
	return ""
}

// describeLoss says what the checkout lacks of a landed change, or is "". Both the user and the orchestrator read it.
func describeLoss(id string, fate workspace.Fate) string {
	if fate.Unknown {
		return id + " may not be in the checkout: its snapshots are no longer stored"
	}
	var losses []string
	if len(fate.Gone) > 0 {
		losses = append(losses, "its change to "+list(fate.Gone)+" is no longer in the checkout")
	}
	if len(fate.Edited) > 0 {
		losses = append(losses, "some of its change to "+list(fate.Edited)+" has been removed or replaced")
	}
	if len(losses) == 0 {
		return ""
	}
	return id + " landed, but " + strings.Join(losses, ", and ")
}
