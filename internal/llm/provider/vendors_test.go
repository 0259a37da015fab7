package provider_test

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/llmtest"
	"bungyo/internal/llm/provider"
)

func TestMissingOrAbsurdUsageIsEstimated(t *testing.T) {
	const text = "The parser is fixed, and its tests pass."
	for name, turn := range map[string]fakellm.Turn{
		"missing":   {NoUsage: true},
		"negative":  {Usage: &event.Tokens{Input: -5000, Output: -7}},
		"huge":      {Usage: &event.Tokens{Input: 1 << 40, Output: 1 << 40}},
		"no output": {Usage: &event.Tokens{Input: 1600}},
	} {
		t.Run(name, func(t *testing.T) {
			turn.Text = text
			onEveryWire(t, turns{turn}, func(c *llmtest.Talk, _ llm.Wire) {
				reply := c.Step()
				u := reply.Usage[0]
				c.Equal("estimated", u.Estimated, true)
				c.Equal("output", u.Output, llm.EstimateTokens(text))
				c.Equal("the prompt is about 1,600 tokens", u.Prompt() > 1500 && u.Prompt() < 1700, true)
				c.Equal("counted context", reply.Message.ContextTokens, 0)
			})
		})
	}
}

func TestARoutersCostIsKept(t *testing.T) {
	for _, wire := range []llm.Wire{llm.Chat, llm.Responses} {
		llmtest.Run(t, wire, turns{{Cost: new(0.25)}, {Cost: new(0.0)}, {Cost: new(-1.0)}, {}}, func(c *llmtest.Talk) {
			for _, want := range []*float64{new(0.25), new(0.0), nil, nil} {
				c.Equal("cost", c.Step().Usage[0].CostUSD, want)
			}
		})
	}
}

func TestAPolicyBlockIsARefusalAndIsSentOnce(t *testing.T) {
	for _, turn := range (turns{{Block: "cyber_policy"}, {Block: "misalignment_policy_violation"}, {Status: 400, Code: "content_filter"}}) {
		llmtest.Run(t, llm.Responses, turns{turn}, func(c *llmtest.Talk) {
			c.Equal("usage", len(c.Stops(llm.Refused).Usage), 0)
			c.Equal("requests", len(c.Server.Requests()), 1)
		})
	}
}

func TestAFlexShortageInsideAStreamEndsAtTheStandardPrice(t *testing.T) {
	llmtest.Run(t, llm.Responses, turns{fakellm.Say("Done.")}, func(c *llmtest.Talk) {
		behind(c, c.Server.Endpoint(llm.Responses), func(w http.ResponseWriter, _ *http.Request, body *[]byte) bool {
			flex := bytes.Contains(*body, []byte(`"flex"`))
			if flex {
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = w.Write([]byte(`data: {"type":"response.failed","response":{"error":{"code":"flex_unavailable"}}}` + "\n\n"))
			}
			return flex
		})
		c.Cheap = true
		c.Equal("tier", c.Step().Usage[0].Tier, event.Standard)
	})
}

func TestEndlessPingsAreNoticedAndEnded(t *testing.T) {
	llmtest.Run(t, llm.Anthropic, turns{{Text: "Half", Stall: true, Pings: true}}, func(c *llmtest.Talk) {
		var notices []string
		e := c.Server.Endpoint(llm.Anthropic)
		began := time.Now()
		e.Notify = func(notice string) { notices = append(notices, time.Since(began).String()+": "+notice) }
		c.Client = provider.New(e)
		reply, failure := c.Fails(llm.Transient)
		c.Contains("error", failure.Message, "did not end within 23 minutes")
		c.Equal("wait", time.Since(began), 23*time.Minute)
		c.Equal("usage", len(reply.Usage), 1)
		c.Equal("notices", notices, []string{
			"10m0s: claude-fable-5 has not finished its reply after 10 minutes; the limit is 23 minutes",
			"20m0s: claude-fable-5 has not finished its reply after 20 minutes; the limit is 23 minutes",
		})
	})
}

func TestAFallbackByHandRedeemsItsCreditAndLastsAnHour(t *testing.T) {
	refused := fakellm.Turn{RefuseThenFallback: true, Category: "bio", Text: "Done."}
	llmtest.Run(t, llm.Anthropic, slices.Repeat(turns{refused}, 5), func(c *llmtest.Talk) {
		e := c.Server.Endpoint(llm.Anthropic)
		e.Platform = llm.Foundry
		c.Client = provider.New(e)
		c.Fallback = llmtest.Opus
		c.Equal("models billed for the first turn", len(c.Step().Usage), 2)
		c.Contains("the second request", c.Sent("fallback_credit_token"), "credit_")
		c.Equal("models billed for the next", len(c.Step().Usage), 1)
		time.Sleep(time.Hour)
		c.Equal("models billed an hour later", len(c.Step().Usage), 2)
	})
}

func TestAChangeOfEffortKeepsTheCacheWhereAMessageCanMakeIt(t *testing.T) {
	for model, byMessage := range map[string]bool{"claude-fable-5-2": true, llmtest.Fable: false} {
		llmtest.Run(t, llm.Anthropic, turns{{Text: "None."}, {Text: "One."}, {Text: "Two."}, {}}, func(c *llmtest.Talk) {
			c.Model = model
			previous := c.Step().Usage[0]
			for _, effort := range []string{"low", "low", "max"} {
				changed := effort != c.Effort
				c.Effort = effort
				usage := c.Step().Usage[0]
				c.Equal("effort", c.Last().Effort, effort)
				c.Equal(model+" read the messages", usage.CacheRead == previous.Prompt(), byMessage || !changed)
				previous = usage
			}
		})
	}
}

func TestAChangeOfEffortAfterToolResultsStartsAtTheNextInput(t *testing.T) {
	llmtest.Run(t, llm.Anthropic, turns{llmtest.Read("a"), {Text: "Done."}, {}}, func(c *llmtest.Talk) {
		c.Model = "claude-fable-5-2"
		c.Step()
		c.Effort = "low"
		for _, want := range []string{"high", "low"} {
			c.Step()
			c.Equal("effort", c.Last().Effort, want)
		}
	})
}

func TestTooManyLargeImagesMeanThatTheConversationIsTooLong(t *testing.T) {
	var wide bytes.Buffer
	if err := png.Encode(&wide, image.NewGray(image.Rect(0, 0, 2001, 1))); err != nil {
		t.Fatal(err)
	}
	llmtest.Run(t, llm.Anthropic, nil, func(c *llmtest.Talk) {
		c.Messages[0].Images = slices.Repeat([]event.Image{{MediaType: "image/png", Data: wide.Bytes()}}, 21)
		c.Fails(llm.TooLong)
	})
}

func TestOtherVendorsGetTheirReasoningEffortAndLimit(t *testing.T) {
	for model, reasoning := range map[string]string{
		"gemini-3.8-flash": "tool_calls.0.extra_content.google.thought_signature",
		"deepseek-v4-pro":  "reasoning_content",
		"kimi-k3":          "reasoning_content",
	} {
		thinking := llmtest.Read("b")
		thinking.Think = 500
		llmtest.Run(t, llm.Chat, turns{llmtest.Read("a"), thinking, fakellm.Say("Done.")}, func(c *llmtest.Talk) {
			c.Step() // another model's call, which has no reasoning
			c.Model = model
			c.MaxOutput = 64_000
			usage := c.Step().Usage[0]
			c.Equal("output, with thinking", usage.Output, c.Last().Billed[0].Output)
			c.Step()
			c.Contains(model+"'s own reasoning", c.Sent("messages.4."+reasoning), ".500.")
			c.Equal("effort and limit", c.Sent("[reasoning_effort,max_tokens]"), `["high",64000]`)
		})
	}
}

func TestAnErrorInAnArrayKeepsItsText(t *testing.T) {
	llmtest.Run(t, llm.Chat, nil, func(c *llmtest.Talk) {
		c.Divert(llm.Chat, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `[{"error":{"code":400,"message":"Please pass a valid API key","status":"INVALID_ARGUMENT"}}]`, http.StatusBadRequest)
		})
		_, failure := c.Fails(llm.Account)
		c.Contains("error", failure.Message, "Please pass a valid API key")
	})
}

func TestAPromptThatALocalServerCutsIsAnError(t *testing.T) {
	llmtest.Run(t, llm.Chat, turns{{Text: "Eh?", Usage: &event.Tokens{Input: 2048, Output: 2}}}, func(c *llmtest.Talk) {
		c.Tell(strings.Repeat("func f() {}\n", 3000))
		describe(c, "ollama", map[string]string{"/api/ps": `{"models":[{"name":"m","context_length":4096}]}`})
		_, failure := c.Fails(llm.TooLong)
		c.Contains("Ollama's error", failure.Message, "4096", "OLLAMA_CONTEXT_LENGTH")
		c.Equal("requests", len(c.Server.Requests()), 0)

		describe(c, "other", nil)
		_, failure = c.Fails(llm.Invalid)
		c.Contains("another server's error", failure.Message, "read only 2048 tokens", "larger context")
	})
}

func TestASmallContextInOllamaIsReported(t *testing.T) {
	for window, reported := range map[string]bool{"4096": true, "32768": false} {
		said := ""
		provider.New(llm.Endpoint{
			Name: "ollama", Wire: llm.Chat, BaseURL: "http://fakellm.invalid/v1", Notify: func(notice string) { said = notice },
			Transport: fakellm.Memory(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = w.Write([]byte(`{"models":[{"name":"m","context_length":` + window + `}]}`))
			})),
		}).Describe(t.Context(), "m")
		if strings.Contains(said, "OLLAMA_CONTEXT_LENGTH") != reported {
			t.Errorf("with a context of %s the notice is %q", window, said)
		}
	}
}
