package anthropic

import (
	"cmp"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"bungyo/internal/event"
	"bungyo/internal/llm/adapter"
)

// changeEffortByMessage keeps the request's effort at that of the first turn, since changing it would lose the cache.
// It puts a system message before each turn whose effort is another, the next turn included. It does nothing if next
// is "".
func changeEffortByMessage(p *sdk.BetaMessageNewParams, turns []adapter.Turn, next string) {
	if next == "" {
		return
	}
	// The beta is sent before it is needed, because adding one can change the cached prompt.
	p.Betas = append(p.Betas, sdk.AnthropicBetaMidConversationOutputConfig2026_07_01)
	var efforts []string
	for _, t := range turns {
		if t.From == event.Assistant {
			efforts = append(efforts, t.Effort)
		}
	}
	current := cmp.Or(cmp.Or(efforts...), next) // a turn that bungyo made up has no effort
	p.OutputConfig.Effort = sdk.BetaOutputConfigEffort(current)
	var messages []sdk.BetaMessageParam
	change := func(effort string) {
		if cmp.Or(effort, current) != current {
			current = effort
			messages = append(messages, sdk.BetaMessageParam{OfSystem: &sdk.BetaSystemMessageParam{
				Content:      []sdk.BetaSystemMessageParamContentUnion{},
				OutputConfig: sdk.BetaSystemMessageOutputConfigParam{Effort: sdk.BetaSystemMessageOutputConfigEffort(effort)},
			}})
		}
	}
	for _, m := range p.Messages {
		if m.OfAssistant != nil {
			change(efforts[0])
			efforts = efforts[1:]
		}
		messages = append(messages, m)
	}
	change(next)
	p.Messages = messages
}
