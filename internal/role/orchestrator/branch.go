package orchestrator

import (
	"slices"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
)

const (
	// maxKeptResult is the longest result of an earlier read, search or command that a branch repeats, in bytes.
	maxKeptResult = 400
	// minSaving is what shortening a conversation must save, in tokens at the input price. Below it, the estimates decide nothing.
	minSaving = 150
	// largeDiff is the tokens of a review that cost more to send again than the reasoning about it is worth.
	largeDiff = 2000
)

// promptPrices are what a token of a prompt costs, relative to plain input.
type promptPrices struct{ read, write float64 }

func (o *Orchestrator) promptPrices() promptPrices {
	model := o.options.Model
	rate, priced := o.runtime.Prices.Rate(model.Provider, model.Name)
	switch {
	case model.Cheap: // a batch is not cached
		return promptPrices{read: 1, write: 1}
	case !priced || rate.Input == 0: // a shorter prompt still saves time and room
		return promptPrices{read: 0.1, write: 1}
	}
	return promptPrices{read: rate.CacheRead / rate.Input, write: max(1, rate.WriteShort/rate.Input)}
}

// costOfGoingOn returns what the next request pays for the end of the conversation, if that stays as it is.
func costOfGoingOn(tail []event.Message, prices promptPrices) float64 {
	cached := max(0, lastIndex(tail, isAssistant))
	if cached > 0 && tail[cached-1].Branch != nil && tail[cached-1].Branch.ReadOnce {
		cached--
	}
	return float64(agent.Tokens(tail[:cached]...))*prices.read + float64(agent.Tokens(tail[cached:]...))*prices.write
}

func isAssistant(m event.Message) bool { return m.From == event.Assistant }

func lastIndex(messages []event.Message, match func(event.Message) bool) int {
	for i, m := range slices.Backward(messages) {
		if match(m) {
			return i
		}
	}
	return -1
}

// branchIfCheaper goes back to the prompt from which the latest brief was written, which
// is cached, and adds what has happened since. That leaves behind the model's
// reasoning and the diffs that it has finished with, which it would otherwise pay to read.
func (o *Orchestrator) branchIfCheaper() error {
	recorded := o.transcript.Recorded()
	from := o.latestBriefing(recorded)
	due := o.endsWithDiffOrLanding(recorded) || o.hasLargeUncachedDiff()
	if o.options.OneConversation || from < 0 || !due {
		return nil
	}
	branch := o.branch(recorded, from)
	prices := o.promptPrices()
	cost := float64(agent.Tokens(branch))
	if !branch.Branch.ReadOnce {
		cost *= prices.write
	}
	if cost+minSaving > costOfGoingOn(o.transcript.Since(from), prices) {
		return nil
	}
	o.toolbox.Memory.seen = &tools.Seen{} // it no longer has the lines that it read since
	return o.transcript.Add([]event.Message{branch})
}

// latestBriefing returns the index of the last turn that wrote or revised a brief, or -1.
func (o *Orchestrator) latestBriefing(recorded []event.Message) int {
	return lastIndex(recorded, func(m event.Message) bool {
		return o.hasEffect(agent.Turn{Message: m}, agent.Starts, agent.Revises)
	})
}

// endsWithDiffOrLanding reports whether the latest turn's results hold a diff or close a
// delegation. Questions and failures are best dealt with while the reasoning is at hand.
func (o *Orchestrator) endsWithDiffOrLanding(recorded []event.Message) bool {
	results := recorded[lastIndex(recorded, isAssistant)+1:]
	if slices.ContainsFunc(results, func(m event.Message) bool { return m.Branch != nil }) {
		return false
	}
	return slices.ContainsFunc(results, func(m event.Message) bool {
		closes := m.Topic.Delegation != "" && !o.isOpen(m.Topic.Delegation)
		return m.Topic.Page > 0 || closes
	})
}

// hasLargeUncachedDiff reports whether going on would pay in full, for a second time, for a large diff that was sent back.
func (o *Orchestrator) hasLargeUncachedDiff() bool {
	sent := o.transcript.Messages()
	read := lastIndex(sent, isAssistant) - 1
	if read < 0 || sent[read].Branch == nil || !sent[read].Branch.ReadOnce {
		return false
	}
	turn := agent.Turn{Message: sent[read+1]}
	return agent.Tokens(sent[read]) > largeDiff && o.hasEffect(turn, agent.Lands) && slices.ContainsFunc(o.open(), isSentBack)
}

func isSentBack(s delegation.Summary) bool { return s.State != event.InReview }

func (o *Orchestrator) isOpen(id string) bool {
	return slices.ContainsFunc(o.open(), func(s delegation.Summary) bool { return s.ID == id })
}

// branch writes the message that stands for the record from this index on.
func (o *Orchestrator) branch(recorded []event.Message, from int) event.Message {
	since := recorded[from:]
	latest := lastIndex(since, isAssistant)
	moreSteps := hasFurtherSteps(since[0])
	branch := event.Message{From: event.User, Branch: &event.Branch{From: from, ReadOnce: !moreSteps}}
	calls := map[string]event.Call{}
	for i, m := range since {
		switch {
		case m.Branch != nil:
			continue
		case m.From == event.Assistant:
			for _, call := range m.Calls {
				calls[call.ID] = call
			}
		case m.From == event.Tool && i < latest && o.isFinishedWith(m, calls[m.CallID], since[i+1:], moreSteps):
			m = event.Message{From: event.Tool, CallID: m.CallID, IsError: m.IsError, Text: "[left out]"}
		}
		branch.Parts = append(branch.Parts, partsOf(m)...)
		branch.Images = append(branch.Images, m.Images...)
		branch.Quotes = append(branch.Quotes, m.Quotes...)
		if isReadAgain := m.Topic.Page < m.Topic.Pages || m.Topic.Unchecked; i > latest && isReadAgain {
			branch.Branch.ReadOnce = false
		}
	}
	branch.Text = "Your turns since, less your reasoning:" + asText(branch.Parts)
	return branch
}

// isFinishedWith reports whether a result of an earlier turn can be left out.
func (o *Orchestrator) isFinishedWith(result event.Message, call event.Call, later []event.Message, moreSteps bool) bool {
	if o.agent.Tool(call.Name).Effect == agent.ReadOnly {
		return len(result.Text) > maxKeptResult || len(result.Images) > 0
	}
	id := result.Topic.Delegation
	switch {
	case result.Topic.Page == 0, len(result.Quotes) > 0: // it is no diff, or came with the repository's conventions
		return false
	case moreSteps: // the next step is designed from it
		return false
	case !slices.ContainsFunc(o.open(), func(s delegation.Summary) bool { return s.ID == id && !isSentBack(s) }):
		return true
	}
	return slices.ContainsFunc(later, func(m event.Message) bool { return m.Topic.Delegation == id && m.Topic.Page == 1 })
}

// hasFurtherSteps reports whether a turn's brief came with a note of what remains after it.
func hasFurtherSteps(briefing event.Message) bool {
	return slices.ContainsFunc(briefing.Calls, func(call event.Call) bool {
		b, _ := agent.Arguments[event.Brief](call.Input) // arguments that do not decode hold no note
		return b.Next != ""
	})
}
