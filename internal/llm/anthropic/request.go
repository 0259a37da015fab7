package anthropic

import (
	"encoding/base64"
	"encoding/json"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// params builds the request, with only the parameters that the model takes.
func params(req llm.Request, record adapter.Record) sdk.BetaMessageNewParams {
	turns := adapter.History(req, llm.Anthropic, record)
	fixed := marker(adapter.MarkForCache(req, turns))
	p := sdk.BetaMessageNewParams{Model: req.Model, Messages: messages(turns)}
	if !req.KeepAlive {
		p.MaxTokens = req.OutputLimit()
	}
	if req.Traits.Reasons { // set explicitly, because a fallback model does not think by default
		p.Thinking.OfAdaptive = &sdk.BetaThinkingConfigAdaptiveParam{}
	}
	if req.Has(llm.ProgressNotes) {
		p.Thinking.OfAdaptive = &sdk.BetaThinkingConfigAdaptiveParam{Display: sdk.BetaThinkingConfigAdaptiveDisplayUpdates}
		p.Betas = append(p.Betas, sdk.AnthropicBetaThinkingDisplayUpdates2026_08_18)
	}
	p.OutputConfig.Effort = sdk.BetaOutputConfigEffort(req.SentEffort())
	for _, t := range req.Tools {
		tool := &sdk.BetaToolParam{
			Name: t.Name, Description: sdk.String(t.Description),
			InputSchema: param.Override[sdk.BetaToolInputSchemaParam](t.Schema),
		}
		if t.Eager && req.Has(llm.EagerInput) {
			tool.EagerInputStreaming = sdk.Bool(true)
		}
		p.Tools = append(p.Tools, sdk.BetaToolUnionParam{OfTool: tool})
	}
	if req.System != "" {
		p.System = []sdk.BetaTextBlockParam{{Text: req.System, CacheControl: fixed}}
	} else if len(p.Tools) > 0 {
		p.Tools[len(p.Tools)-1].OfTool.CacheControl = fixed
	}
	addFallback(&p, req, handedOver(turns))
	changeEffortByMessage(&p, turns, record.Effort)
	return p
}

// marker returns the marker for a lifetime. The SDK leaves out the zero one.
func marker(lifetime adapter.Lifetime) (m sdk.BetaCacheControlEphemeralParam) {
	if lifetime != adapter.Uncached {
		m = sdk.NewBetaCacheControlEphemeralParam()
	}
	if lifetime == adapter.OneHour {
		m.TTL = sdk.BetaCacheControlEphemeralTTLTTL1h
	}
	return m
}

// messages joins all that comes between two of the model's turns into one user message.
func messages(turns []adapter.Turn) (out []sdk.BetaMessageParam) {
	var user []sdk.BetaContentBlockParamUnion
	for i, t := range turns {
		if t.From == event.Assistant {
			out = append(out, assistantMessage(t))
			continue
		}
		user = append(user, userBlocks(t.Message)...)
		*user[len(user)-1].GetCacheControl() = marker(t.Lifetime)
		if i+1 == len(turns) || turns[i+1].From == event.Assistant {
			out = append(out, sdk.NewBetaUserMessage(user...))
			user = nil
		}
	}
	return out
}

func userBlocks(m event.Message) (blocks []sdk.BetaContentBlockParamUnion) {
	for _, image := range m.Images {
		blocks = append(blocks, sdk.NewBetaImageBlock(sdk.BetaBase64ImageSourceParam{
			MediaType: sdk.BetaBase64ImageSourceMediaType(image.MediaType),
			Data:      base64.StdEncoding.EncodeToString(image.Data),
		}))
	}
	if m.From != event.Tool {
		return append(blocks, sdk.NewBetaTextBlock(m.Text))
	}
	result := sdk.NewBetaToolResultBlock(m.CallID, m.Text, m.IsError)
	for _, block := range blocks {
		result.OfToolResult.Content = append(result.OfToolResult.Content, sdk.BetaToolResultBlockParamContentUnion{OfImage: block.OfImage})
	}
	return []sdk.BetaContentBlockParamUnion{result}
}

// assistantMessage sends a turn's own blocks where it has them: decoding and
// encoding them again would change their bytes.
func assistantMessage(t adapter.Turn) sdk.BetaMessageParam {
	var blocks []sdk.BetaContentBlockParamUnion
	for _, block := range t.Items {
		blocks = append(blocks, param.Override[sdk.BetaContentBlockParamUnion](block))
	}
	if len(blocks) == 0 {
		if t.Text != "" {
			blocks = append(blocks, sdk.NewBetaTextBlock(t.Text))
		}
		for _, c := range t.Calls {
			blocks = append(blocks, sdk.NewBetaToolUseBlock(c.ID, json.RawMessage(c.Input), c.Name))
		}
	}
	return sdk.BetaMessageParam{OfAssistant: &sdk.BetaAssistantMessageParam{Content: blocks}}
}
