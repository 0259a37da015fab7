package agent

import (
	"encoding/json"
	"maps"
	"slices"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

const inFlightPrefix = "in-flight/"

// An inFlight is a request that has been sent and not yet settled. It is on record so that a later process can book
// it if this one is killed.
type inFlight struct {
	Origin event.Origin `json:"origin"`
	Usage  event.Usage  `json:"usage"`
}

// noteInFlight records what a request is likely to cost, and returns the event that withdraws the note.
func (a *Agent) noteInFlight(req *llm.Request) (withdrawal event.Event, err error) {
	key := inFlightPrefix + a.Transcript.Name
	withdrawal = event.Save[*inFlight](key, nil)
	batched := req.Cheap && a.Model.Traits.Batch
	if req.Pending != "" || batched {
		return withdrawal, nil // a batch is collected instead
	}
	counted, _ := a.Transcript.size()
	usage := event.Usage{
		Provider: a.Model.Provider, Model: req.Model, Conversation: a.Transcript.Name,
		Purpose: event.Discarded, Estimated: true,
		Tokens: event.Tokens{CacheRead: counted, WriteShort: a.Size() - counted, Output: min(minOutput, req.MaxOutput)},
	}
	if req.Fast {
		usage.Tier = event.Priority
	}
	note := inFlight{Origin: a.Transcript.Origin, Usage: a.runtime().Prices.Priced(usage)}
	return withdrawal, a.runtime().Emit(event.Save(key, note))
}

// LostRequests returns the events that book each request that was in flight when an earlier process was killed.
func LostRequests(record event.Record) (events []event.Event, err error) {
	notes, err := record.Checkpoints(inFlightPrefix)
	for _, key := range slices.Sorted(maps.Keys(notes)) {
		var note *inFlight
		if err := json.Unmarshal(notes[key], &note); err != nil {
			return nil, err
		}
		if note != nil {
			events = append(events, note.Origin.From(note.Usage), event.Save[*inFlight](key, nil))
		}
	}
	return events, err
}

// OwedUSD returns the most that the batches which a session has yet to collect can cost.
func OwedUSD(record event.Record) (usd float64, err error) {
	conversations, err := record.Checkpoints(wirePrefix)
	for _, data := range conversations {
		var state wireState
		if err := json.Unmarshal(data, &state); err != nil {
			return 0, err
		}
		if state.Pending != "" {
			usd += state.PendingUSD
		}
	}
	return usd, err
}
