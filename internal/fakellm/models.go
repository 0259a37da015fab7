package fakellm

import (
	"net/http"
	"strings"
)

// A model is what the server knows of some. It is kept apart from the clients'
// own table, so that each checks the other. Lists are space-separated.
type model struct {
	names             string
	window, maxOutput int
	minCached         int
	// efforts is empty for a model that does not think.
	efforts, fallbacks string
}

const (
	claudeEfforts = "low medium high xhigh max"
	gptEfforts    = "none " + claudeEfforts
	opusFallbacks = "claude-opus-4-8 claude-opus-5"
	// routerPrefix begins a router's names for Claude's models.
	routerPrefix = "anthropic/"
	// Unlisted is a Claude model that the server has and no client's catalogue does.
	Unlisted = "claude-opus-9"
)

var models = []model{
	{"claude-fable-5 claude-fable-5-1", 1_000_000, 128_000, 512, claudeEfforts, opusFallbacks},
	{"claude-fable-5-2", 1_000_000, 128_000, 512, claudeEfforts, opusFallbacks + " claude-fable-5-1"},
	{"claude-opus-5 claude-opus-5-5 " + Unlisted, 1_000_000, 128_000, 512, claudeEfforts, ""},
	{"claude-opus-5-6", 1_000_000, 128_000, 512, claudeEfforts, opusFallbacks + " claude-opus-5-5"},
	{"claude-opus-4-8 claude-sonnet-5 claude-sonnet-5-5 claude-sonnet-5-6 claude-haiku-5-5", 1_000_000, 128_000, 1024, claudeEfforts, ""},
	{"claude-haiku-4-5", 200_000, 64_000, 4096, "", ""},
	{"gpt-5.6 gpt-5.6-luna gpt-5.6-terra gpt-5.6-sol gpt-6-luna gpt-6-sol gpt-6-astra", 922_000, 128_000, 1024, gptEfforts, ""},
	{"gpt-6.1-terra gpt-6.1-sol gpt-6.2-sol gpt-6.2-astra gpt-6.3-astra", 922_000, 128_000, 1024, gptEfforts, ""},
	{"gemini-3.8-flash", 1_048_576, 65_536, 1024, "low medium high", ""},
	{"deepseek-v4-pro", 1_000_000, 393_216, 1024, "low high max", ""},
	{"kimi-k3", 1_048_576, 1_048_576, 1024, "low high max", ""},
}

func modelNamed(name string) (model, bool) {
	for _, m := range models {
		if isIn(name, m.names) {
			return m, true
		}
	}
	return model{}, false
}

// isVendorModel reports whether a name is one of the vendors' own. Any other is served
// as a local server would: with no key, no cache and fewer features.
func isVendorModel(name string) bool {
	return strings.HasPrefix(name, "claude-") || strings.HasPrefix(name, "gpt-")
}

func isRoutedClaude(name string) bool { return strings.HasPrefix(name, routerPrefix) }

func isGemini(name string) bool { return strings.HasPrefix(name, "gemini-") }

func hasReasoningContent(name string) bool {
	return strings.HasPrefix(name, "deepseek-v4") || strings.HasPrefix(name, "kimi-")
}

func listModels(w http.ResponseWriter, _ *http.Request) {
	var list []object
	for _, m := range models {
		for name := range strings.FieldsSeq(m.names) {
			list = append(list, object{"id": name, "object": "model", "type": "model"})
		}
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": list, "has_more": false})
}

func getModel(w http.ResponseWriter, req *http.Request) {
	name := req.PathValue("name")
	m, known := modelNamed(name)
	if !known && isVendorModel(name) {
		unknownModel(name).write(w, wireOf(req))
		return
	}
	efforts := object{"supported": m.efforts != ""}
	for effort := range strings.FieldsSeq(claudeEfforts) {
		efforts[effort] = object{"supported": isIn(effort, m.efforts)}
	}
	thinking := object{"types": object{"adaptive": object{"supported": m.efforts != ""}}}
	writeJSON(w, http.StatusOK, object{
		"id": name, "type": "model", "max_input_tokens": m.window, "max_tokens": m.maxOutput,
		"capabilities": object{"effort": efforts, "thinking": thinking},
	})
}
