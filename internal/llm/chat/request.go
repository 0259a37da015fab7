package chat

import (
	"encoding/json"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
	"bungyo/internal/llm/catalogue"
)

type (
	message = sdk.ChatCompletionMessageParamUnion
	part    = sdk.ChatCompletionContentPartUnionParam
)

// params builds the request, with only the parameters that the model takes.
func params(req llm.Request, record adapter.Record) sdk.ChatCompletionNewParams {
	traits := req.Traits
	p := sdk.ChatCompletionNewParams{
		Model:           req.Model,
		ReasoningEffort: shared.ReasoningEffort(req.SentEffort()),
	}
	if req.Uses(llm.StreamUsage) {
		p.StreamOptions.IncludeUsage = sdk.Bool(true)
	}
	// OpenAI's reasoning models reject the old name; other servers ignore the new one.
	if limit := sdk.Int(outputLimit(req)); traits.Reasons && strings.HasPrefix(req.Model, "gpt-") {
		p.MaxCompletionTokens = limit
	} else {
		p.MaxTokens = limit
	}
	for _, t := range req.Tools {
		function := shared.FunctionDefinitionParam{Name: t.Name, Description: sdk.String(t.Description)}
		function.SetExtraFields(map[string]any{"parameters": t.Schema}) // a map would lose the order of the arguments
		p.Tools = append(p.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	p.Messages = messages(req, adapter.History(req, llm.Chat, record))
	return p
}

// outputLimit leaves room for the prompt if the model may write as much as its window holds.
func outputLimit(req llm.Request) int64 {
	limit, window := req.OutputLimit(), int64(req.Traits.Window)
	if limit <= window/4 {
		return limit
	}
	prompt := int64(adapter.Estimate(req, false).Prompt())
	return min(limit, max(window/4, window-2*prompt))
}

// markers holds the fields with which Claude, behind a gateway, is asked for each lifetime in its cache.
var markers = map[adapter.Lifetime]map[string]any{
	adapter.FiveMinutes: {"cache_control": json.RawMessage(`{"type":"ephemeral"}`)},
	adapter.OneHour:     {"cache_control": json.RawMessage(`{"type":"ephemeral","ttl":"1h"}`)},
}

func messages(req llm.Request, turns []adapter.Turn) (out []message) {
	if fixed := adapter.MarkForCache(req, turns); req.System != "" && fixed != adapter.Uncached {
		out = append(out, sdk.SystemMessage([]sdk.ChatCompletionContentPartTextParam{*textPart(req.System, fixed).OfText}))
	} else if req.System != "" {
		out = append(out, sdk.SystemMessage(req.System))
	}
	var user []adapter.Turn
	for i, t := range turns {
		switch t.From {
		case event.Assistant:
			out = append(out, assistantMessage(t, req.Traits.Replay))
		case event.Tool:
			result := sdk.ToolMessage(t.Text, t.CallID)
			result.OfTool.SetExtraFields(markers[t.Lifetime]) // Anthropic rejects a marker inside a result
			out = append(out, result)
			if len(t.Images) > 0 { // this format takes images only from the user
				note := "The images of the result of " + t.CallID + ". They are not from the user."
				user = append(user, adapter.Turn{Message: event.Message{Text: note, Images: t.Images}})
			}
		default:
			user = append(user, t)
		}
		endsInput := i+1 == len(turns) || turns[i+1].From == event.Assistant
		if endsInput && len(user) > 0 {
			out = append(out, userMessage(user, req.Traits.Breakpoints))
			user = nil
		}
	}
	return out
}

// userMessage joins the user's messages, because many chat templates reject two in a row. Claude's cache can be read
// only up to the end of a part that an earlier request marked, so for it each stays a part of its own.
func userMessage(turns []adapter.Turn, keepApart bool) message {
	var parts []part
	var texts []string
	for _, t := range turns {
		for _, image := range t.Images {
			parts = append(parts, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: adapter.DataURL(image)}))
		}
		parts = append(parts, textPart(t.Text, t.Lifetime))
		texts = append(texts, t.Text)
	}
	if hasImages := len(parts) > len(texts); hasImages || keepApart {
		return sdk.UserMessage(parts)
	}
	return sdk.UserMessage(strings.Join(texts, "\n\n"))
}

func textPart(text string, lifetime adapter.Lifetime) part {
	words := sdk.TextContentPart(text)
	words.OfText.SetExtraFields(markers[lifetime])
	return words
}

// Gemini and Kimi demand reasoning with every call. These stand in for that of a call that another model made.
const (
	noSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
	noReasoning = `" "`
)

// assistantMessage sends a turn's reasoning back in the fields that it came in.
func assistantMessage(t adapter.Turn, replay catalogue.Replay) message {
	fields := map[string]any{}
	var ofCalls []gjson.Result
	for _, item := range t.Items {
		for name, value := range gjson.ParseBytes(item).Map() {
			if name == callExtras {
				ofCalls = value.Array()
			} else {
				fields[name] = json.RawMessage(value.Raw)
			}
		}
	}
	if replay == catalogue.ReasoningContent && len(fields) == 0 {
		fields[string(replay)] = json.RawMessage(noReasoning)
	}
	if replay == catalogue.ThoughtSignature && len(t.Items) == 0 {
		ofCalls = []gjson.Result{gjson.Parse(noSignature)}
	}
	m := message{OfAssistant: &sdk.ChatCompletionAssistantMessageParam{}}
	if t.Text != "" { // LiteLLM puts words of its own in an empty text, and the model then reads them as its own
		m.OfAssistant.Content.OfString = sdk.String(t.Text)
	}
	m.OfAssistant.SetExtraFields(fields)
	for i, c := range t.Calls {
		call := &sdk.ChatCompletionMessageFunctionToolCallParam{ID: c.ID}
		call.Function.Name = c.Name
		call.Function.Arguments = c.Input
		if i < len(ofCalls) && ofCalls[i].IsObject() {
			call.SetExtraFields(map[string]any{"extra_content": json.RawMessage(ofCalls[i].Raw)})
		}
		union := sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: call}
		m.OfAssistant.ToolCalls = append(m.OfAssistant.ToolCalls, union)
	}
	return m
}
