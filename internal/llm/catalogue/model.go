package catalogue

import (
	"slices"
	"time"
)

// A Model is one entry of the catalogue.
type Model struct {
	Name       string     `json:"name"`
	Vendor     string     `json:"vendor"` // also the name of the provider that is the vendor's own API
	Aliases    []string   `json:"aliases,omitempty"`
	Traits     Traits     `json:"traits"`
	Rate       Rate       `json:"rate"`
	Surcharges Surcharges `json:"surcharges"`
}

// ID returns vendor/name.
func (m Model) ID() string { return m.Vendor + "/" + m.Name }

// Traits are what a model can do and which parameters it takes.
type Traits struct {
	// Known is false if the other fields are a cautious guess.
	Known bool `json:"-"`
	// Window is the most tokens in a prompt.
	Window int `json:"window"`
	// MaxOutput is the most tokens in a reply.
	MaxOutput int `json:"max_output"`
	// V4A is set if the model was trained on that patch format.
	V4A bool `json:"v4a"`
	// Efforts lists the reasoning efforts that it takes, the lowest first.
	Efforts []string `json:"efforts"`
	// Fallback is the model that by default answers when this one refuses.
	Fallback string `json:"fallback"`
	// ServerFallbacks lists the models that the provider itself can fall back to.
	ServerFallbacks []string `json:"server_fallbacks"`
	// CacheTTL is how long an unused cache entry lives, or 0 if there is nothing to keep alive.
	// It depends on the wire format, so package llm sets it.
	CacheTTL time.Duration `json:"-"`
	// Reasons is set if the model thinks, and its thinking must be sent back.
	Reasons bool `json:"reasons"`
	// CustomTools is set if it takes free-form tools.
	CustomTools bool `json:"custom_tools"`
	// Breakpoints is set if it takes marks that say where to cache.
	Breakpoints bool `json:"breakpoints"`
	// Batch is set if it has Anthropic's half-price tier.
	Batch bool `json:"batch"`
	// Flex is set if it has OpenAI's half-price tier, and so its fast tier too.
	Flex bool `json:"flex"`
	// MessageEffort is set if a message can change the effort, which keeps the cache.
	MessageEffort bool `json:"message_effort"`
	// Notes is set if it writes notes on its progress, which are hidden unless they are asked for.
	Notes bool `json:"notes"`
	// Replay is what its Chat Completions API demands with each earlier tool call, if anything.
	Replay Replay `json:"replay"`
}

// A Replay is a field that carries a model's reasoning back to it.
type Replay string

// The fields.
const (
	ReasoningContent Replay = "reasoning_content"
	ThoughtSignature Replay = "thought_signature"
)

// Effort returns the effort to send in place of the one asked for: the nearest that the model takes, and the lower
// of two that are equally near. It returns "" if the parameter is to be left out.
func (t Traits) Effort(asked string) string {
	want := slices.Index(Efforts(), asked)
	cannotChoose := want < 0 && len(t.Efforts) > 1
	if len(t.Efforts) == 0 || cannotChoose {
		return ""
	}
	distance := func(effort string) int {
		d := slices.Index(Efforts(), effort) - want
		return max(d, -d)
	}
	return slices.MinFunc(t.Efforts, func(a, b string) int { return distance(a) - distance(b) })
}

// A Rate is a model's standard price, in dollars per million tokens.
type Rate struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	WriteShort float64 `json:"write_short"`
	WriteLong  float64 `json:"write_long"`
}

// Surcharges are the multipliers of one model's rate. Zero means that there is none.
type Surcharges struct {
	Priority float64    `json:"priority"`
	Long     LongPrompt `json:"long"`
}

// LongPrompt holds the multipliers for the whole of a request whose prompt has more than Over tokens.
type LongPrompt struct {
	Over   int     `json:"over"`
	Prompt float64 `json:"prompt"`
	Output float64 `json:"output"`
}

// Billing holds the rules that apply to every model's rate.
type Billing struct {
	AlwaysPaid []string           `json:"always_paid"` // the vendors whose models nobody can run for free
	Tiers      map[string]float64 `json:"tiers"`       // multipliers, by service tier
	Regional   float64            `json:"regional"`    // the multiplier for processing in one region
	OffPeak    map[string]OffPeak `json:"off_peak"`    // by the host of the API
}

// OffPeak is the share of its price that a vendor takes off outside its busy hours.
type OffPeak struct {
	Discount  float64 `json:"discount"`
	PeakHours []int   `json:"peak_hours"` // in UTC, from Monday to Friday
}

// Multiplier returns what the price is multiplied by at a time.
func (o OffPeak) Multiplier(at time.Time) float64 {
	at = at.UTC()
	weekend := at.Weekday() == time.Saturday || at.Weekday() == time.Sunday
	if !weekend && slices.Contains(o.PeakHours, at.Hour()) {
		return 1
	}
	return 1 - o.Discount
}
