package openai

import (
	"crypto/sha256"
	"fmt"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

const (
	maxCacheKey    = 64
	minOutputLimit = 16
	// maxBreakpoints leaves one of the four for the newest message.
	maxBreakpoints = 3
)

type item = responses.ResponseInputItemUnionParam

// params builds the request, with only the parameters that the model takes.
func params(req llm.Request, record adapter.Record) responses.ResponseNewParams {
	traits := req.Traits
	p := responses.ResponseNewParams{
		Model:           req.Model,
		Store:           sdk.Bool(false),
		MaxOutputTokens: sdk.Int(max(minOutputLimit, req.OutputLimit())),
		Reasoning:       shared.ReasoningParam{Effort: shared.ReasoningEffort(req.SentEffort())},
	}
	if req.System != "" {
		p.Instructions = sdk.String(req.System)
	}
	if traits.Reasons {
		p.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if req.CacheKey != "" && traits.Reasons && req.Uses(llm.CacheKeys) {
		p.PromptCacheKey = sdk.String(cacheKey(req.CacheKey))
	}
	if req.Cheap {
		p.ServiceTier = responses.ResponseNewParamsServiceTierFlex
	}
	if req.Has(llm.FastTier) {
		p.ServiceTier = responses.ResponseNewParamsServiceTierPriority
	}
	in := input{custom: map[string]bool{}, customCalls: map[string]bool{}}
	for _, t := range req.Tools {
		in.custom[t.Name] = t.Freeform && traits.CustomTools && req.Uses(llm.CustomTools)
		if !req.Uses(llm.Grammars) {
			t.Grammar = ""
		}
		p.Tools = append(p.Tools, tool(t, in.custom[t.Name]))
	}
	if traits.Breakpoints && req.Uses(llm.CacheMarks) {
		in.breakpoints = maxBreakpoints
	}
	for _, t := range adapter.History(req, llm.Responses, record) {
		in.add(t)
	}
	p.Input.OfInputItemList = in.items
	return p
}

func cacheKey(key string) string {
	if len(key) <= maxCacheKey {
		return key
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
}

func tool(t llm.Tool, custom bool) responses.ToolUnionParam {
	if custom {
		freeform := &responses.CustomToolParam{Name: t.Name, Description: sdk.String(t.Description)}
		if t.Grammar != "" {
			freeform.Format.OfGrammar = &shared.CustomToolInputFormatGrammarParam{Syntax: "lark", Definition: t.Grammar}
		}
		return responses.ToolUnionParam{OfCustom: freeform}
	}
	// By default strict is on, and the model must then fill in every optional argument.
	function := &responses.FunctionToolParam{Name: t.Name, Description: sdk.String(t.Description), Strict: sdk.Bool(false)}
	function.SetExtraFields(map[string]any{"parameters": t.Schema}) // a map would lose the order of the arguments
	return responses.ToolUnionParam{OfFunction: function}
}

// An input is a conversation as the API takes it.
type input struct {
	items       []item
	custom      map[string]bool // by tool name
	customCalls map[string]bool // by call id
	breakpoints int             // left to set
}

func (in *input) add(t adapter.Turn) {
	switch {
	case len(t.Items) > 0:
		for _, raw := range t.Items {
			in.items = append(in.items, param.Override[item](raw))
			if gjson.GetBytes(raw, "type").Str == "custom_tool_call" {
				in.customCalls[gjson.GetBytes(raw, "call_id").Str] = true
			}
		}
	case t.From == event.Assistant:
		in.addPlain(t.Message)
	case t.From == event.Tool && in.customCalls[t.CallID]:
		in.items = append(in.items, responses.ResponseInputItemParamOfCustomToolCallOutput(t.CallID, t.Text))
	case t.From == event.Tool:
		output := responses.ResponseInputItemParamOfFunctionCallOutput(t.Text)
		output.OfFunctionCallOutput.CallID = sdk.String(t.CallID)
		if len(t.Images) > 0 {
			output.OfFunctionCallOutput.Output = outputWithImages(t.Message)
		}
		in.items = append(in.items, output)
	default:
		in.addUser(t.Message)
	}
}

func outputWithImages(m event.Message) responses.ResponseInputItemFunctionCallOutputOutputUnionParam {
	parts := responses.ResponseFunctionCallOutputItemListParam{{OfInputText: &responses.ResponseInputTextContentParam{Text: m.Text}}}
	for _, image := range m.Images {
		parts = append(parts, responses.ResponseFunctionCallOutputItemUnionParam{
			OfInputImage: &responses.ResponseInputImageContentParam{ImageURL: sdk.String(adapter.DataURL(image))},
		})
	}
	return responses.ResponseInputItemFunctionCallOutputOutputUnionParam{OfResponseFunctionCallOutputItemArray: parts}
}

// addPlain adds an assistant's turn from its text and calls.
func (in *input) addPlain(m event.Message) {
	if m.Text != "" {
		in.items = append(in.items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRoleAssistant))
	}
	for _, c := range m.Calls {
		in.customCalls[c.ID] = in.custom[c.Name]
		if in.custom[c.Name] {
			in.items = append(in.items, responses.ResponseInputItemParamOfCustomToolCall(c.ID, gjson.Get(c.Input, "input").Str, c.Name))
		} else {
			in.items = append(in.items, responses.ResponseInputItemParamOfFunctionCall(c.Input, c.ID, c.Name))
		}
	}
}

func (in *input) addUser(m event.Message) {
	var parts responses.ResponseInputMessageContentListParam
	for _, image := range m.Images {
		parts = append(parts, responses.ResponseInputContentUnionParam{OfInputImage: &responses.ResponseInputImageParam{
			ImageURL: sdk.String(adapter.DataURL(image)), Detail: responses.ResponseInputImageDetailAuto,
		}})
	}
	words := &responses.ResponseInputTextParam{Text: m.Text}
	if m.Shared && in.breakpoints > 0 {
		words.PromptCacheBreakpoint = responses.NewResponseInputTextPromptCacheBreakpointParam()
		in.breakpoints--
	}
	parts = append(parts, responses.ResponseInputContentUnionParam{OfInputText: words})
	in.items = append(in.items, responses.ResponseInputItemParamOfMessage(parts, responses.EasyInputMessageRoleUser))
}
