package chat_test

import (
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/llmtest"
)

type turns = []fakellm.Turn

func run(t *testing.T, script turns, test func(*llmtest.Talk)) {
	t.Helper()
	llmtest.Run(t, llm.Chat, script, test)
}

// chunks is a stream of deltas that ends with "stop", and has no usage.
func chunks(deltas ...string) (events []string) {
	for _, delta := range deltas {
		events = append(events, `{"model":"/models/a.gguf","error":null,"choices":[{"delta":`+delta+`}]}`)
	}
	return append(events, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]")
}

func TestOnlyTheParametersThatAModelTakesAreSent(t *testing.T) {
	for model, want := range map[string]string{
		llmtest.Local:              `{"max_tokens":4000,"reasoning_effort":"high"}`,
		llmtest.Luna:               `{"max_completion_tokens":4000,"reasoning_effort":"none"}`,
		"openai/gpt-5.6-luna":      `{"max_tokens":4000,"reasoning_effort":"high"}`,
		"anthropic/claude-fable-5": `{"max_tokens":4000,"reasoning_effort":"high"}`,
	} {
		run(t, turns{{}}, func(c *llmtest.Talk) {
			c.Model = model
			c.Cheap = true
			c.Step()
			c.Equal(model, c.Sent("{max_tokens,max_completion_tokens,reasoning_effort,cache_control,service_tier}"), want)
		})
	}
}

func TestCallsAreJoinedHoweverTheyAreSplit(t *testing.T) {
	const a, b = `"arguments":"{\"path\":\"a\"}"`, `"arguments":"{\"path\":\"b\"}"`
	for name, parts := range map[string][]string{
		"interleaved": {
			`{"index":0,"id":"1","function":{"name":"read"}}`, `{"index":1,"id":"2","function":{"name":"read"}}`,
			`{"index":1,"function":{` + b + `}}`, `{"index":0,"function":{` + a + `}}`,
		},
		"one index":       {`{"index":0,"id":"1","function":{"name":"read",` + a + `}}`, `{"index":0,"id":"2","function":{"name":"read",` + b + `}}`},
		"no index, no id": {`{"function":{"name":"read",` + a + `}},{"function":{"name":"read",` + b + `}}`},
		"one id":          {`{"index":0,"id":"x","function":{"name":"read",` + a + `}}`, `{"index":1,"id":"x","function":{"name":"read",` + b + `}}`},
		"objects":         {`{"index":0,"function":{"name":"read","arguments":{"path":"a"}}}`, `{"index":1,"function":{"name":"read","arguments":{"path":"b"}}}`},
		"the name in every part": {
			`{"index":0,"id":"1","function":{"name":"read","arguments":"{\"path\""}}`, `{"index":0,"id":"1","function":{"name":"read","arguments":":\"a\"}"}}`,
			`{"index":1,"id":"2","function":{"name":"read",` + b + `}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, turns{{}}, func(c *llmtest.Talk) {
				var deltas []string
				for _, part := range parts {
					deltas = append(deltas, `{"tool_calls":[`+part+`]}`)
				}
				for range 2 { // the second turn repeats the ids of the first
					c.Canned(llm.Chat, chunks(deltas...)...)
					var got []string
					for _, call := range c.Step().Message.Calls {
						got = append(got, call.Name+call.Input)
					}
					c.Equal("calls", got, []string{`read{"path":"a"}`, `read{"path":"b"}`})
				}
				c.Step()
			})
		})
	}
}

func TestReasoningIsNotTheAnswerAndGoesBackAsItCame(t *testing.T) {
	for _, tt := range []struct {
		name   string
		deltas []string
		want   string
	}{
		{"reasoning", []string{`{"reasoning":"Hm"}`, `{"reasoning":"m."}`}, `{"reasoning":"Hmm."}`},
		{"reasoning_content", []string{`{"reasoning_content":"Hmm.","reasoning":"Hmm."}`}, `{"reasoning_content":"Hmm."}`},
		{"reasoning_details", []string{
			`{"reasoning":"Hm","reasoning_details":[{"type":"reasoning.text","index":0,"text":"Hm"}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"m.","signature":"s"},{"type":"reasoning.encrypted","index":1,"data":"d"}]}`,
		}, `{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"Hmm.","signature":"s"},{"type":"reasoning.encrypted","index":1,"data":"d"}]}`},
		{"thinking_blocks", []string{
			`{"reasoning_content":"Hm","thinking_blocks":[{"type":"thinking","thinking":"Hm","index":0}]}`,
			`{"thinking_blocks":[{"type":"thinking","thinking":"","signature":"s","index":0}]}`,
			`{"thinking_blocks":[{"type":"redacted_thinking","data":"d"},{"type":"thinking","thinking":"","signature":"t"}]}`,
		}, `{"thinking_blocks":[{"type":"thinking","thinking":"Hm","signature":"s"},{"type":"redacted_thinking","data":"d"},{"type":"thinking","thinking":"","signature":"t"}]}`},
		{"in tags", []string{`{"content":"<thi"}`, `{"content":"nk>Hmm.</think>\n\n"}`}, `{}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			run(t, turns{{}}, func(c *llmtest.Talk) {
				shown := ""
				c.OnText = func(delta string) { shown += delta }
				c.Canned(llm.Chat, chunks(append(tt.deltas, `{"content":"Done."}`)...)...)
				c.Equal("text", []string{c.Step().Message.Text, shown}, []string{"Done.", "Done."})
				c.Step()
				c.Equal("replay", c.Sent("messages.2.{reasoning,reasoning_content,reasoning_details,thinking_blocks}"), tt.want)
			})
		})
	}
}

func TestRejectedReasoningIsLeftOutFromThenOn(t *testing.T) {
	run(t, turns{llmtest.Read("b"), {}}, func(c *llmtest.Talk) {
		c.Model = "gemini-3.8-flash"
		c.Canned(llm.Chat, chunks(`{"tool_calls":[{"id":"1","function":{"name":"read","arguments":"{}"},`+
			`"extra_content":{"google":{"thought_signature":"stale"}}}]}`)...)
		c.Step()
		for range 2 {
			c.Step()
			c.Contains("the first call", c.Sent("messages.2.tool_calls.0.extra_content"), "skip_thought_signature_validator")
		}
		c.Violations = 1
	})
}

func TestMissingUsageIsEstimatedUnderTheNameAskedFor(t *testing.T) {
	run(t, nil, func(c *llmtest.Talk) {
		c.Messages = append(c.Messages, event.Message{From: event.Assistant, Text: "Counted.", ContextTokens: 5000})
		c.Tell("1234567")
		c.Canned(llm.Chat, chunks(`{"content":"12345678901234"}`)...)
		reply := c.Step()
		c.Equal(
			"usage",
			reply.Usage,
			[]event.Usage{{Provider: "openai", Model: llmtest.Local, Estimated: true, Tokens: event.Tokens{Input: 5006, Output: 4}}},
		)
		c.Equal("context", reply.Message.ContextTokens, 0)
	})
}

func TestLengthMeansTheWindowOnlyIfTheLimitWasFarOff(t *testing.T) {
	run(
		t,
		turns{{Text: "Half", CutOff: true}, {Text: "Half", ContextFull: true}, {Text: "Half", ContextFull: true, NoUsage: true}},
		func(c *llmtest.Talk) {
			c.Stops(llm.CutOff)
			c.Stops(llm.ContextFull)
			c.Stops(llm.CutOff)
		},
	)
}

func TestErrorsInsideAStream(t *testing.T) {
	for last, want := range map[string]llm.Fault{
		`{"error":{"code":402,"message":"Insufficient credits"}}`:                            llm.Account,
		`{"error":"model runner has unexpectedly stopped"}`:                                  llm.Transient,
		`{"object":"error","message":"maximum context length is 4096","code":400}`:           llm.TooLong,
		`{"choices":[{"error":{"code":400,"message":"Bad image"},"finish_reason":"error"}]}`: llm.Invalid,
		`{"choices":[{"delta":{},"finish_reason":"error"}]}`:                                 llm.Transient,
		`{"choices":[{"del`: llm.Transient,
		`[DONE]`:            llm.Transient,
	} {
		run(t, nil, func(c *llmtest.Talk) {
			c.Canned(llm.Chat, chunks(`{"content":"All is well"}`)[0], last)
			c.Fails(want)
		})
	}
}
