package provider_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/llmtest"
)

// report is a message that is a tool's result where the provider allows it.
func report(id string, branch *event.Branch) event.Message {
	text := strings.Repeat("A line of report "+id+". ", 200)
	return event.Message{From: event.User, Text: "As text: " + text, Branch: branch, Parts: []event.Message{
		{From: event.Assistant, Calls: []event.Call{{ID: id, Name: "read", Input: `{}`}}},
		{From: event.Tool, CallID: id, Text: text},
	}}
}

func TestAReviewReadsAllThatTheDesignTurnCached(t *testing.T) {
	for _, tt := range []struct {
		wire  llm.Wire
		model string
	}{
		{llm.Anthropic, llmtest.Fable}, {llm.Anthropic, "claude-fable-5-2"}, {llm.Responses, "gpt-5.6-sol"},
		{llm.Chat, "anthropic/claude-fable-5"},
	} {
		for _, asText := range []bool{false, true} {
			llmtest.Run(t, tt.wire, turns{{}, {}, {}}, func(c *llmtest.Talk) {
				c.Model = tt.model
				add := func(m event.Message) {
					if asText {
						m.Parts = nil
					}
					c.Messages = append(c.Messages[:min(2, len(c.Messages))], m)
				}
				add(report("scouted", nil))
				design := c.Step().Usage[0]
				for _, id := range []string{"first", "second"} {
					add(report(id, &event.Branch{From: 2, ReadOnce: true}))
					review := c.Step().Usage[0]
					c.Equal(tt.model+": the tokens read", review.CacheRead, design.Prompt())
					c.Equal(tt.model+": the branch was written", review.WriteShort > 0, tt.wire == llm.Responses)
					c.Equal(tt.model+": sent as text", strings.Contains(c.Last().Seen, "As text"), asText)
				}
			})
		}
	}
}

func TestAModelThatNeedsReasoningWithEachCallGetsNoneMadeUp(t *testing.T) {
	for _, model := range []string{"kimi-k3", "deepseek-v4-pro", "gemini-3.8-flash"} {
		llmtest.Run(t, llm.Chat, turns{{}}, func(c *llmtest.Talk) {
			c.Model = model
			c.Messages = append(c.Messages, report("scouted", nil))
			c.Step()
			c.Equal(model, c.Sent("messages.#.role"), `["system","user"]`)
		})
	}
}

func TestAKeepAliveHasTheBetasOfItsRequest(t *testing.T) {
	for _, model := range []string{llmtest.Fable, "claude-fable-5-2", "claude-opus-5", "claude-opus-5-6"} {
		llmtest.Run(t, llm.Anthropic, turns{{}}, func(c *llmtest.Talk) {
			c.Model = model
			c.Fallback = llmtest.Opus
			c.OnDraft = func(string, string) {}
			c.Tell(strings.Repeat("More words. ", 500))
			first, _ := c.Try()
			c.Equal(model+": server-side fallback", c.Sent("fallbacks") != "", model != "claude-opus-5")
			c.KeepAlive = true
			renewal, _ := c.Try()
			c.Equal(model+": the tokens read", renewal.Usage[0].CacheRead, first.Usage[0].Prompt())
			c.Equal("fallbacks", c.Sent("fallbacks"), "")
		})
	}
}

func TestNewerCheapModelsChangeEffortWithoutLosingTheCache(t *testing.T) {
	for _, model := range []string{"claude-sonnet-5-5", "claude-sonnet-5-6", "claude-haiku-5-5"} {
		llmtest.Run(t, llm.Anthropic, turns{{}, {}}, func(c *llmtest.Talk) {
			c.Model = model
			c.Messages = append(c.Messages, report("scouted", nil))
			first := c.Step().Usage[0]
			c.Effort = "low"
			c.Equal(model+": the tokens read", c.Step().Usage[0].CacheRead, first.Prompt())
			c.Equal(model+": the effort", c.Last().Effort, "low")
		})
	}
}

func TestAnUntriedFeatureThatIsRejectedIsGivenUpAndNamedOnce(t *testing.T) {
	for _, tt := range []struct {
		wire       llm.Wire
		sent, said string
		feature    llm.Feature
	}{
		{llm.Anthropic, `"updates"`, "thinking.adaptive.display: Input should be 'summarized'", llm.ProgressNotes},
		{llm.Anthropic, `"updates"`, "Unexpected value `thinking-display-updates` for the `anthropic-beta` header", llm.ProgressNotes},
		{llm.Anthropic, "eager_input", "tools.0.custom.eager_input_streaming: Extra inputs are not permitted", llm.EagerInput},
		{llm.Anthropic, `"scouted"`, "a final `assistant` message must start with a `thinking` block", llm.MadeUpCalls},
		{llm.Chat, `"scouted"`, "Tool call id must be 9 characters long", llm.MadeUpCalls},
		{llm.Responses, `"scouted"`, "no", llm.MadeUpCalls},
		{llm.Responses, "priority", "Invalid service_tier argument", llm.FastTier},
	} {
		llmtest.Run(t, tt.wire, turns{{}, {}}, func(c *llmtest.Talk) {
			var notices []string
			e := c.Server.Endpoint(tt.wire)
			e.Notify = func(notice string) { notices = append(notices, notice) }
			client := behind(c, e, func(w http.ResponseWriter, _ *http.Request, body *[]byte) bool {
				rejected := bytes.Contains(*body, []byte(tt.sent))
				if rejected {
					http.Error(w, tt.said, http.StatusBadRequest)
				}
				return rejected
			})
			c.OnDraft = func(string, string) {}
			c.Tools[0].Eager = true
			c.Fast = true
			c.Messages = append(c.Messages, report("scouted", nil))
			c.Step()
			c.Step()
			c.Equal("given up", client.Rejected(c.Model), []llm.Feature{tt.feature})
			c.Equal("notices", len(notices), 1)
		})
	}
}

func TestTheFastTierIsBilledOnlyIfItServedTheRequest(t *testing.T) {
	llmtest.Run(t, llm.Responses, turns{{}, {Standard: true}}, func(c *llmtest.Talk) {
		c.Fast = true
		c.Equal("tier", c.Step().Usage[0].Tier, event.Priority)
		c.Equal("tier after a downgrade", c.Step().Usage[0].Tier, event.Standard)
		c.Equal("asked for", c.Sent("service_tier"), `"priority"`)
	})
}

func TestBedrocksRuntimeGetsAnAreaInTheNameAndOneKeyHeader(t *testing.T) {
	const newest = "claude-fable-5-2"
	for _, tt := range []struct{ region, model, want string }{
		{"us-east-1", newest, "us.anthropic." + newest},
		{"eu-west-1", "anthropic." + newest, "eu.anthropic." + newest},
		{"ap-northeast-1", newest, "global.anthropic." + newest},
		{"us-east-1", "global.anthropic." + newest, "global.anthropic." + newest},
	} {
		llmtest.Run(t, llm.Anthropic, turns{{}}, func(c *llmtest.Talk) {
			e := c.Server.Endpoint(llm.Anthropic)
			e.Platform = llm.Bedrock
			e.BaseURL = "http://bedrock-runtime." + tt.region + ".invalid/anthropic"
			client := behind(c, e, func(_ http.ResponseWriter, r *http.Request, body *[]byte) bool {
				c.Equal("path", r.URL.Path, "/anthropic/v1/messages") // it has no other
				c.Equal("model", gjson.GetBytes(*body, "model").Str, tt.want)
				c.Equal("Authorization", r.Header.Get("Authorization"), "")
				*body, _ = sjson.SetBytes(*body, "model", newest)
				r.URL.Path = "/v1/messages"
				return false
			})
			c.Model = tt.model
			c.Equal("access", client.CheckAccess(c.Context(), tt.model), nil)
			c.Equal("regional", c.Step().Usage[0].Regional, !strings.HasPrefix(tt.want, "global."))
		})
	}
}

func TestBedrocksOlderAddressPointsToTheNewerForAModelThatItLacks(t *testing.T) {
	llmtest.Run(t, llm.Anthropic, []fakellm.Turn{}, func(c *llmtest.Talk) {
		e := c.Server.Endpoint(llm.Anthropic)
		e.Platform = llm.Bedrock
		behind(c, e, func(w http.ResponseWriter, _ *http.Request, _ *[]byte) bool {
			http.Error(w, "The model 'anthropic.claude-fable-5-2' does not exist", http.StatusNotFound)
			return true
		})
		_, failure := c.Fails(llm.UnknownModel)
		c.Contains("the error", failure.Message, "bedrock-runtime.REGION")
	})
}
