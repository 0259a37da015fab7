package llm

import (
	"cmp"
	"strings"
	"time"

	"bungyo/internal/llm/catalogue"
)

// Traits are what a model can do and which parameters it takes.
type Traits = catalogue.Traits

// anthropicCacheTTL is how long Anthropic keeps an unused cache entry.
const anthropicCacheTTL = 5 * time.Minute

// TraitsOf describes a model as it is served on a wire. The name may be a router's or a cloud's id for it.
func TraitsOf(wire Wire, model string) Traits {
	name := catalogue.Canonical(model)
	t := catalogue.TraitsOf(name)
	vendor := catalogue.VendorOf(name)
	claude := vendor == "anthropic"
	routed := strings.Contains(model, "/")
	if wire == Anthropic && claude {
		t.CacheTTL = anthropicCacheTTL
	}
	t.Fallback = catalogue.Sibling(model, t.Fallback)
	if wire != Anthropic || routed {
		t.Fallback = ""
	}
	if wire != Anthropic || !strings.HasPrefix(model, name) {
		withoutAnthropicAPI(&t)
	}
	if wire != Responses || routed {
		t.CustomTools = false
		t.Flex = false
		t.Breakpoints = claude && (wire == Anthropic || wire == Chat)
	}
	if wire == Chat && !routed && t.Known && vendor == "openai" {
		t.Efforts = []string{"none"} // on this wire, OpenAI accepts tools only with reasoning off
	}
	return t
}

// withoutAnthropicAPI takes away what only Anthropic's own API has.
func withoutAnthropicAPI(t *Traits) {
	t.Batch = false
	t.ServerFallbacks = nil
	t.MessageEffort = false
	t.Notes = false
}

// Limits are what a user or a server says of a model. A zero field says nothing.
type Limits struct {
	Window, MaxOutput int
	Efforts           []string
	Reasons           bool
}

// Traits describes a model at the endpoint, given what the server said of it. The user's limits come first.
func (e Endpoint) Traits(model string, served Limits) Traits {
	t := TraitsOf(e.Wire, model)
	if e.Platform != "" {
		withoutAnthropicAPI(&t)
		t.Flex = false
	}
	if !t.Known && served.Efforts != nil {
		t.Efforts = served.Efforts
		t.Reasons = t.Reasons || served.Reasons
	}
	window := e.Window
	if served.Window > 0 && (window == 0 || served.Window < window) {
		window = served.Window
	}
	if window > 0 { // a server counts the reply against its window, of which a prompt may take three quarters
		t.Window = window
		if catalogue.VendorOf(catalogue.Canonical(model)) == "" {
			t.MaxOutput = window
		}
		t.MaxOutput = min(cmp.Or(served.MaxOutput, t.MaxOutput), window/4)
	}
	t.MaxOutput = cmp.Or(e.MaxOutput, t.MaxOutput)
	return t
}
