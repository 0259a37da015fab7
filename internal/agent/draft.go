package agent

import (
	"strings"

	"github.com/tidwall/gjson"

	"bungyo/internal/base/lazy"
	"bungyo/internal/event"
)

// wholeSentences matches a text up to the end of its last whole sentence or line.
var wholeSentences = lazy.Regexp(`(?s)^.*([.!?] |[。\n])`)

// A draft shows the user the model's notes and its brief while it writes them, a sentence at a time.
type draft struct {
	agent *Agent
	shown string
}

// show is an [llm.Request.OnDraft].
func (d *draft) show(tool, soFar string) {
	label, whole := "", strings.HasSuffix(soFar, ".")
	if tool != "" {
		argument := d.agent.Tool(tool).Draft
		if argument == "" {
			return
		}
		label = "writing the brief: "
		whole = gjson.Get(soFar, argument).Exists()
		soFar = gjson.Get(soFar+`"`, argument).Str // the quote closes an unfinished string
	}
	if !whole {
		soFar = wholeSentences().FindString(soFar)
	}
	fresh := strings.TrimPrefix(soFar, d.shown)
	if strings.HasPrefix(d.shown, soFar) || strings.TrimSpace(fresh) == "" {
		return
	}
	d.shown = soFar
	d.agent.runtime().Show(d.agent.Transcript.Origin, event.Step{Kind: event.Drafting, Text: label + strings.TrimSpace(fresh)})
}
