package adapter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bungyo/internal/base/text"
	"bungyo/internal/llm"
	"bungyo/internal/llm/catalogue"
)

// FindModel returns the entry for a name in a provider's list of models, given as JSON.
func FindModel(list, model string) (gjson.Result, error) {
	entries := gjson.Get(list, "data").Array()
	if len(entries) == 1 && entries[0].Get("owned_by").Str == "llamacpp" {
		return entries[0], nil // it serves its one model under any name
	}
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimPrefix(entry.Get("id").Str, "models/")) // Gemini's prefix is optional
	}
	base, _, _ := strings.Cut(model, ":") // a router's variants, such as :nitro, are not listed
	for _, name := range []string{model, model + ":latest", base} {
		if i := slices.Index(names, name); i >= 0 {
			return entries[i], nil
		}
	}
	return gjson.Result{}, &Failure{Code: "model_not_found", Message: fmt.Sprintf("it lists no model %q%s", model, text.Suggest(model, names))}
}

// ReadLimits reads a model's entry in a list of models. Each kind of server has its own names for the fields.
func ReadLimits(entry gjson.Result) llm.Limits {
	limits := llm.Limits{
		Window:    firstCount(entry, "max_input_tokens", "context_length", "context_window", "max_model_len", "meta.n_ctx"),
		MaxOutput: firstCount(entry, "max_output_tokens", "top_provider.max_completion_tokens", "max_completion_tokens", "max_tokens"),
		Reasons:   entry.Get("capabilities.thinking.types.adaptive.supported").Bool(),
	}
	if efforts := entry.Get("capabilities.effort"); efforts.Exists() {
		limits.Efforts = slices.DeleteFunc(slices.Clone(catalogue.Efforts()), func(effort string) bool {
			return !efforts.Get(effort + ".supported").Bool()
		})
	}
	return limits
}
