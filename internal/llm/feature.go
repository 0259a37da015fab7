package llm

import (
	"slices"

	"bungyo/internal/event"
)

// A Feature is a part of a request that a model can do without. Its value names it for the user.
type Feature string

// The features.
const (
	CacheMarks     Feature = "cache markers"
	CacheKeys      Feature = "the cache key"
	CustomTools    Feature = "free-form tools"
	EagerInput     Feature = "the streaming of briefs"
	Efforts        Feature = "the effort setting"
	FallbackCredit Feature = "the fallback credit"
	FastTier       Feature = "the fast tier"
	Grammars       Feature = "the patch grammar"
	Images         Feature = "images"
	LongReplies    Feature = "an output limit above 8,192 tokens"
	MadeUpCalls    Feature = "diffs and reports as tool results"
	MessageEffort  Feature = "a change of effort by message"
	ProgressNotes  Feature = "progress notes"
	ServerFallback Feature = "server-side fallback"
	StreamUsage    Feature = "the request for token counts"
)

// shortReply is an output limit that every model takes.
const shortReply = 8192

// Uses reports whether the request may have a feature.
func (r Request) Uses(f Feature) bool { return !slices.Contains(r.Without, f) }

// Has reports whether leaving a feature out could change the request.
func (r Request) Has(f Feature) bool {
	applies := true
	switch f {
	case MessageEffort:
		applies = r.Traits.MessageEffort
	case ServerFallback:
		applies = len(r.Traits.ServerFallbacks) > 0
	case FallbackCredit:
		applies = r.Fallback != ""
	case Grammars, CustomTools:
		applies = r.Traits.CustomTools
	case CacheMarks:
		applies = r.Traits.Breakpoints
	case Efforts:
		applies = r.SentEffort() != ""
	case LongReplies:
		applies = r.OutputLimit() > shortReply
	case Images:
		applies = r.HasImages()
	case FastTier:
		applies = r.Fast
	case ProgressNotes:
		applies = r.Traits.Notes && r.OnDraft != nil && !r.Cheap
	case EagerInput:
		applies = !r.Cheap && slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Eager })
	case MadeUpCalls: // some models demand reasoning with every call
		hasParts := slices.ContainsFunc(r.Messages, func(m event.Message) bool { return len(m.Parts) > 0 })
		applies = hasParts && r.Traits.Replay == ""
	case CacheKeys, StreamUsage:
	}
	return applies && r.Uses(f)
}

// SentEffort returns the effort to send, or "".
func (r Request) SentEffort() string {
	if !r.Uses(Efforts) {
		return ""
	}
	return r.Traits.Effort(r.Effort)
}

// OutputLimit returns the limit to send.
func (r Request) OutputLimit() int64 {
	limit := r.MaxOutput
	tooHigh := r.Traits.Known && limit > r.Traits.MaxOutput
	if limit <= 0 || tooHigh {
		limit = r.Traits.MaxOutput
	}
	if !r.Uses(LongReplies) {
		limit = min(limit, shortReply)
	}
	return int64(limit)
}
