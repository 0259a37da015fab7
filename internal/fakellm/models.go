package fakellm

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A model is what the server knows of one. It is kept apart from the clients'
// own table, so that each checks the other.
type model struct {
	window, maxOutput int
	minCached         int
	// efforts is space-separated. A model with none does not think.
	efforts   string
	fallbacks []string
}

const (
	claudeEfforts = "low medium high xhigh max"
	gptEfforts    = "none low medium high xhigh max"
)

// Unlisted is a Claude model that the server has and no client's catalogue does.
const Unlisted = "claude-opus-9"

func catalogue() map[string]model {
	models := map[string]model{
		"claude-fable-5":   {1_000_000, 128_000, 512, claudeEfforts, []string{"claude-opus-4-8", "claude-opus-5"}},
		"claude-haiku-4-5": {200_000, 64_000, 4096, "", nil},
	}
	fable := models["claude-fable-5"]
	models["claude-fable-5-1"] = fable
	fable.fallbacks = append(slices.Clone(fable.fallbacks), "claude-fable-5-1")
	models["claude-fable-5-2"] = fable
	for name := range strings.FieldsSeq("opus-5 opus-5-5 " + strings.TrimPrefix(Unlisted, "claude-")) {
		models["claude-"+name] = model{1_000_000, 128_000, 512, claudeEfforts, nil}
	}
	models["claude-opus-5-6"] = model{1_000_000, 128_000, 512, claudeEfforts, []string{"claude-opus-4-8", "claude-opus-5", "claude-opus-5-5"}}
	for name := range strings.FieldsSeq("opus-4-8 sonnet-5 sonnet-5-5 sonnet-5-6 haiku-5-5") {
		models["claude-"+name] = model{1_000_000, 128_000, 1024, claudeEfforts, nil}
	}
	for name := range strings.FieldsSeq("5.6 5.6-luna 5.6-terra 5.6-sol 6-luna 6-sol 6-astra 6.1-terra 6.1-sol 6.2-sol 6.2-astra 6.3-astra") {
		models["gpt-"+name] = model{922_000, 128_000, 1024, gptEfforts, nil}
	}
	models["gemini-3.8-flash"] = model{1_048_576, 65_536, 1024, "low medium high", nil}
	models["deepseek-v4-pro"] = model{1_000_000, 393_216, 1024, "low high max", nil}
	models["kimi-k3"] = model{1_048_576, 1_048_576, 1024, "low high max", nil}
	return models
}

// isVendorModel reports whether a name is one of the vendors' own. Any other is served
// as a local server would: with no key, no cache and fewer features.
func isVendorModel(name string) bool {
	return strings.HasPrefix(name, "claude-") || strings.HasPrefix(name, "gpt-")
}

// checkLimits rejects an effort or an output limit that the model does not take.
func (s *Server) checkLimits(r *Request) {
	if m, known := s.models[r.Model]; known {
		r.rejectIf(
			r.Effort != "" && !slices.Contains(strings.Fields(m.efforts), r.Effort),
			"%s does not support the effort %q",
			r.Model,
			r.Effort,
		)
		r.rejectIf(r.MaxOutput > m.maxOutput, "an output limit of %d is more than the %d that %s allows", r.MaxOutput, m.maxOutput, r.Model)
	}
}

func (s *Server) listModels(w http.ResponseWriter, _ *http.Request) {
	var list []object
	for _, name := range slices.Sorted(maps.Keys(s.models)) {
		list = append(list, object{"id": name, "object": "model", "type": "model"})
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": list, "has_more": false})
}

func (s *Server) getModel(w http.ResponseWriter, req *http.Request) {
	name := req.PathValue("name")
	m, known := s.models[name]
	if !known && isVendorModel(name) {
		unknownModel(name).write(w, wireOf(req))
		return
	}
	efforts := object{"supported": m.efforts != ""}
	for effort := range strings.FieldsSeq(claudeEfforts) {
		efforts[effort] = object{"supported": slices.Contains(strings.Fields(m.efforts), effort)}
	}
	thinking := object{"types": object{"adaptive": object{"supported": m.efforts != ""}}}
	writeJSON(w, http.StatusOK, object{
		"id": name, "type": "model", "max_input_tokens": m.window, "max_tokens": m.maxOutput,
		"capabilities": object{"effort": efforts, "thinking": thinking},
	})
}
