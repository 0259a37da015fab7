package llm

import "slices"

// A Feature is a part of a request that a model can do without. Its value names it for the user.
type Feature string

// The features.
const (
	CacheMarks     Feature = "cache markers"
	CacheKeys      Feature = "the cache key"
	CustomTools    Feature = "free-form tools"
	Efforts        Feature = "the effort setting"
	FallbackCredit Feature = "the fallback credit"
	Grammars       Feature = "the patch grammar"
	LongReplies    Feature = "an output limit above 8,192 tokens"
	MessageEffort  Feature = "a change of effort by message"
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
