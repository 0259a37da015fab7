package anthropic

import (
	"cmp"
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
	opening := openingEffort(turns, record.Effort)
	p := sdk.BetaMessageNewParams{Model: req.Model, Messages: messages(turns, opening, record.Effort)}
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
	p.OutputConfig.Effort = sdk.BetaOutputConfigEffort(cmp.Or(opening, req.SentEffort()))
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
	if opening != "" { // the beta is sent before it is needed, because adding one can change the cached prompt
		p.Betas = append(p.Betas, sdk.AnthropicBetaMidConversationOutputConfig2026_07_01)
	}
	return p
}

// openingEffort returns the effort of the first turn, at which the request stays, since changing it would lose the
// cache. It returns "" if next is, which means that the model cannot change its effort by message.
func openingEffort(turns []adapter.Turn, next string) string {
	for _, t := range turns {
		if t.Effort != "" && next != "" {
			return t.Effort
		}
	}
	return next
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

// messages joins all that comes between two of the model's turns into one user message. If it is given an
// effort, a system message comes before each turn whose effort is another, the next turn included.
func messages(turns []adapter.Turn, effort, next string) (out []sdk.BetaMessageParam) {
	changeEffort := func(to string) {
		if effort != "" && to != "" && to != effort {
			effort = to
			out = append(out, sdk.BetaMessageParam{OfSystem: &sdk.BetaSystemMessageParam{
				Content:      []sdk.BetaSystemMessageParamContentUnion{},
				OutputConfig: sdk.BetaSystemMessageOutputConfigParam{Effort: sdk.BetaSystemMessageOutputConfigEffort(to)},
			}})
		}
	}
	var user []sdk.BetaContentBlockParamUnion
	for i, t := range turns {
		if t.From == event.Assistant {
			changeEffort(t.Effort)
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
	changeEffort(next)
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
