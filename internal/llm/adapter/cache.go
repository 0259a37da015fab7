package adapter

import (
	"slices"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

const maxMarkers = 4

// A Lifetime is how long Claude is asked to keep the prompt up to some place in its cache.
type Lifetime int

// The lifetimes.
const (
	Uncached Lifetime = iota
	FiveMinutes
	OneHour
)

// MarkForCache chooses where Claude's prompt is cached, and sets the lifetime of those turns. It returns that of
// the fixed start, which is the tools and the system prompt.
func MarkForCache(req llm.Request, turns []Turn) (fixed Lifetime) {
	if !req.Has(llm.CacheMarks) || req.Cheap { // a batch promises no hits, so a marker only adds the charge for writing
		return Uncached
	}
	// previousEnd is where the last request ended. The cache is searched only twenty blocks back from a marker, so
	// after a long turn that entry would not be found without a marker of its own.
	var end, previousEnd *Lifetime
	var branchPoint *Lifetime // the end of what the latest branch keeps
	var shared []*Lifetime    // newest first
	for i, t := range turns {
		if t.Branch != nil {
			branchPoint = end
		}
		switch {
		case t.From != event.Assistant:
			end = &turns[i].Lifetime
		case !t.MadeUp:
			previousEnd = end
		}
		if t.Shared {
			shared = slices.Insert(shared, 0, end)
		}
	}
	if req.EndsReadOnce() {
		end = branchPoint
	}
	var lasting []*Lifetime // these come first in the prompt, as the API requires of the longer lifetime
	if req.LongCache {
		lasting = append([]*Lifetime{&fixed}, shared...)
	}
	left := maxMarkers
	for _, place := range slices.Concat([]*Lifetime{end, branchPoint, &fixed}, lasting, []*Lifetime{previousEnd}, shared) {
		if place == nil || *place != Uncached || left == 0 {
			continue
		}
		left--
		*place = FiveMinutes
		if slices.Contains(lasting, place) {
			*place = OneHour
		}
	}
	return fixed
}
