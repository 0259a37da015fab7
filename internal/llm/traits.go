package llm

import (
	"slices"
	"strings"
	"time"

	"bungyo/internal/lazy"
)

// Traits are what a model can do and which parameters it takes, on one wire.
type Traits struct {
	// Known is unset if the rest is a cautious guess.
	Known bool
	// Window bounds the prompt and MaxOutput the reply, in tokens.
	Window, MaxOutput int
	// V4A is set if the model was trained on that patch format.
	V4A bool
	// Efforts lists the reasoning efforts that it takes, least first.
	Efforts []string
	// Fallback is the model that by default answers when this one refuses.
	Fallback string
	// ServerFallbacks lists the models that the provider itself can fall back to.
	ServerFallbacks []string
	// CacheTTL is how long an unused cache entry lives, or 0 if there is
	// nothing to keep alive.
	CacheTTL time.Duration
	// Reasons is set if the model thinks, and its thinking must be sent back.
	Reasons bool
	// CustomTools is set if it takes free-form tools.
	CustomTools bool
	// Breakpoints is set if it takes marks that say where to cache.
	Breakpoints bool
	// Batch and Flex are set if it has that half-price tier.
	Batch, Flex bool
}

// efforts is every reasoning effort, least first.
var efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

const opusFallback = "claude-opus-4-8"

// vendorTraits describes a model at its own vendor's API.
func vendorTraits(model string) Traits {
	claude := Traits{Known: true, Window: 1_000_000, MaxOutput: 128_000, Efforts: efforts[2:], Reasons: true, Breakpoints: true}
	switch model {
	case "claude-fable-5":
		claude.Fallback, claude.ServerFallbacks = opusFallback, []string{opusFallback, "claude-opus-5"}
		return claude
	case "claude-fable-5-1", "claude-fable-5-2":
		claude.Fallback = opusFallback
		return claude
	case "claude-opus-4-8", "claude-opus-5", "claude-opus-5-5", "claude-sonnet-5", "claude-sonnet-5-5", "claude-haiku-5-5":
		return claude
	case "claude-haiku-4-5":
		return Traits{Known: true, Window: 200_000, MaxOutput: 64_000, Breakpoints: true}
	}

	gpt := Traits{
		Known: true, Window: 922_000, MaxOutput: 128_000, Efforts: efforts[2:],
		V4A: true, Reasons: true, CustomTools: true, Breakpoints: true, Flex: true,
	}
	switch model {
	case "gpt-5.6", "gpt-5.6-luna", "gpt-5.6-terra", "gpt-5.6-sol":
		gpt.Efforts = slices.Concat(efforts[:1], gpt.Efforts)
		return gpt
	case "gpt-6-luna", "gpt-6-sol":
		return gpt
	case "gpt-6.1-terra", "gpt-6.1-sol", "gpt-6.2-sol", "gpt-6-astra", "gpt-6.2-astra":
		gpt.Window = 272_000 // their limits are not published
		return gpt
	}

	switch {
	case strings.HasPrefix(model, "claude-"):
		return Traits{Window: 200_000, MaxOutput: 32_000, Breakpoints: true}
	case strings.HasPrefix(model, "gpt-5"), strings.HasPrefix(model, "gpt-6"):
		return Traits{Window: 272_000, MaxOutput: 32_000, Efforts: efforts[2:5], V4A: true, Reasons: true}
	}
	return Traits{Window: 32_768, MaxOutput: 8192}
}

// TraitsOf describes a model as it is served on a wire. The name may carry a
// router's vendor prefix or a snapshot's date.
func TraitsOf(wire Wire, model string) Traits {
	name := Canonical(model)
	t := vendorTraits(name)
	claude, routed := strings.HasPrefix(name, "claude-"), strings.Contains(model, "/")
	if wire == Anthropic && claude {
		t.CacheTTL, t.Batch = 5*time.Minute, !routed
	}
	if wire != Anthropic || routed {
		t.Fallback, t.ServerFallbacks = "", nil
	}
	if wire != Responses || routed {
		t.CustomTools, t.Flex = false, false
		t.Breakpoints = claude && (wire == Anthropic || wire == Chat && routed)
	}
	if wire == Chat && !routed && t.Known && !claude {
		t.Efforts = efforts[:1] // there, OpenAI takes tools only with reasoning off
	}
	return t
}

// Effort returns the effort to send when asked is wanted: the nearest that the
// model takes, the lower on a tie, or "" to leave the parameter out.
func (t Traits) Effort(asked string) string {
	want := slices.Index(efforts, asked)
	if len(t.Efforts) == 0 || want < 0 && len(t.Efforts) > 1 {
		return ""
	}
	distance := func(effort string) int {
		d := slices.Index(efforts, effort) - want
		return max(d, -d)
	}
	return slices.MinFunc(t.Efforts, func(a, b string) int { return distance(a) - distance(b) })
}

var snapshotDate = lazy.Regexp(`[-@]20\d\d-?\d\d-?\d\d$`)

// Canonical returns a model's name as its vendor writes it, without a router's
// prefix or a snapshot's date.
func Canonical(model string) string {
	name := snapshotDate().ReplaceAllString(model[strings.LastIndex(model, "/")+1:], "")
	if strings.HasPrefix(name, "claude-") {
		return strings.ReplaceAll(name, ".", "-")
	}
	return name
}
