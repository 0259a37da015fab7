package fakellm

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

const (
	messages    = "/v1/messages"
	responses   = "/v1/responses"
	completions = "/v1/chat/completions"

	hello  = `{"role":"user","content":"Hello"}`
	use    = `{"role":"assistant","content":[{"type":"tool_use","id":"t1","name":"read","input":{}}]}`
	result = `{"type":"tool_result","tool_use_id":"t1","content":"ok"}`
	marked = `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`
)

func fable(fields string, turns ...string) string {
	return `{` + fields + `"model":"claude-fable-5","max_tokens":100,"messages":[` + strings.Join(turns, ",") + `]}`
}

func luna(fields string, items ...string) string {
	return `{` + fields + `"model":"gpt-5.6-luna","stream":true,"store":false,"input":[` + strings.Join(items, ",") + `]}`
}

func user(blocks ...string) string {
	return `{"role":"user","content":[` + strings.Join(blocks, ",") + `]}`
}

// post returns the status and the body, or the list of a stream's events.
func post(t *testing.T, s *Server, path, body string) (int, node) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL()+path, strings.NewReader(body))
	if strings.HasPrefix(path, messages) {
		req.Header = http.Header{"X-Api-Key": {AnthropicKey}, "Anthropic-Version": {"2026-10-21"}}
	} else {
		req.Header.Set("Authorization", "Bearer "+OpenAIKey)
	}
	res, err := Memory(s).RoundTrip(req)
	if err != nil {
		t.Error(err)
		return 0, node{}
	}
	defer res.Body.Close()
	data, _ := io.ReadAll(res.Body)
	if res.Header.Get("Content-Type") == "text/event-stream" {
		var events []string
		for line := range strings.Lines(string(data)) {
			if event, ok := strings.CutPrefix(line, "data: {"); ok {
				events = append(events, "{"+event)
			}
		}
		data = []byte("[" + strings.Join(events, ",") + "]")
	}
	return res.StatusCode, gjson.ParseBytes(data)
}

func always(turn Turn) *Server { return New(func(*Request) Turn { return turn }) }

func TestWhatTheRealAPIsRejectIsAViolation(t *testing.T) {
	const call = `{"type":"function_call","call_id":"c1","name":"read","arguments":"{}"}`
	const chatCall = `{"role":"assistant","tool_calls":[{"id":"1","function":{"arguments":"{}"}}]}`
	const twoUses = `{"role":"assistant","content":[{"type":"tool_use","id":"t1","input":{}},{"type":"tool_use","id":"t2","input":{}}]}`
	for _, tt := range []struct{ path, body, want string }{
		{messages, `{"model":`, "not valid JSON"},
		{messages, fable(`"temperature":0,`, hello), "temperature"},
		{messages, fable(`"thinking":{"type":"disabled"},`, hello), "thinking.type"},
		{messages, fable(`"output_config":{"effort":"none"},`, hello), "effort"},
		{messages, fable(`"fallbacks":"default",`, hello), "needs the beta"},
		{messages, fable(`"max_tokens":0,"stream":true,`, hello), "cannot be streamed"},
		{messages, fable(`"max_tokens":200000,`, hello), "output limit"},
		{messages, fable(`"tools":[{"name":"a.b","input_schema":{"type":"object"}}],`, hello), "must match"},
		{messages, fable(``, hello, `{"role":"assistant","content":"Sure"}`), "prefill"},
		{messages, fable(``, hello, `{"role":"assistant","content":[]}`, hello), "non-empty"},
		{messages, fable(``, `{"role":"user","content":" "}`), "non-whitespace"},
		{messages, fable(``, hello, use, hello), "no tool output"},
		{messages, fable(``, hello, use, user(marked, result)), "no tool output"},
		{messages, fable(``, hello, twoUses, user(result), user(strings.Replace(result, "t1", "t2", 1))), "no tool output"},
		{messages, fable(``, user(result)), "no tool call"},
		{messages, fable(``, hello, use, `{"role":"assistant","content":"and"}`, user(result)), "no tool output"},
		{messages, fable(``, hello, use, `{"role":"assistant","content":[`+result+`]}`, hello), "cannot be in"},
		{messages, fable(``, user(`{"type":"tool_use","id":"t1","input":{}}`, result)), "cannot be in"},
		{messages, fable(``, hello, `{"role":"assistant","content":[{"type":"output_text","text":"a"}]}`, hello), "cannot be in"},
		{responses, strings.Replace(luna(``, hello), `"stream":true,`, "", 1), "stream must be true"},
		{messages, fable(`"tool_choice":{"type":"any"},`, hello), "tool_choice"},
		{messages, fable(``, hello, use, user(`{"type":"tool_result","tool_use_id":"t1","content":[`+marked+`]}`)), "may not be specified"},
		{messages, fable(``, hello, `{"role":"system","content":[],"output_config":{"effort":"low"}}`), "Extra inputs"},
		{messages, fable(``, hello, use, user(result), use, user(result)), "unique"},
		{messages, fable(`"cache_control":{},`, user(marked, marked, marked, marked), hello), "maximum of 4"},
		{messages, fable(`"cache_control":{"ttl":"1h"},`, user(marked), hello), "must not come after"},
		{responses, luna(`"store":true,`, hello), "store must be false"},
		{responses, luna(`"previous_response_id":"r",`, hello), "previous_response_id"},
		{responses, luna(`"reasoning":{"effort":"minimal"},`, hello), "effort"},
		{responses, luna(`"prompt_cache_key":"`+strings.Repeat("k", 65)+`",`, hello), "longer than 64"},
		{responses, luna(`"tools":[{"type":"function","name":"a","parameters":{"type":"object"}}],`, hello), "strict"},
		{responses, luna(``, hello, call), "no tool output"},
		{responses, luna(``, slices.Repeat([]string{user(`{"text":"a","prompt_cache_breakpoint":{}}`)}, 5)...), "maximum of 4"},
		{completions, `{"stream":true,"model":"kimi-k3","messages":[` + hello + `,` + chatCall + `]}`, "reasoning_content"},
		{completions, `{"stream":true,"model":"gemini-3.8-flash","messages":[` + hello + `,` + chatCall + `]}`, "thought_signature"},
		{completions, `{"stream":true,"model":"m","messages":[` + hello + `,` + chatCall + `,` + hello + `]}`, "no tool output"},
		{responses, luna(``, hello, call, `{"type":"custom_tool_call_output","call_id":"c1","output":""}`), "does not answer"},
		{responses, luna(``, hello, `{"type":"reasoning","id":"rs_1"}`, hello), "not persisted"},
		{responses, luna(``, hello, `{"type":"reasoning","encrypted_content":"x"}`, hello), "could not be verified"},
		{responses, luna(``, hello, `{"role":"assistant","id":"msg_1-2","phase":null,"content":"a"}`, hello), "required reasoning"},
		{completions, `{"stream":true,"model":"gpt-5.6-luna","tools":[{"function":{"name":"a","parameters":{"type":"object"}}}],"messages":[` + hello + `]}`, "/v1/responses"},
		{completions, `{"stream":true,"model":"m","messages":[` + hello + `,` + hello + `]}`, "alternate"},
		{completions, `{"stream":true,"model":"m","messages":[{"role":"assistant","tool_calls":[{"id":"1","function":{"arguments":"{"}}]}]}`, "failed to parse"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			for lenient, want := range map[bool]int{false: http.StatusBadRequest, true: http.StatusOK} {
				s := always(Say("Hi"))
				s.Lenient = lenient
				status, _ := post(t, s, tt.path, tt.body)
				if got := s.Violations(); status != want || len(got) == 0 || !strings.Contains(got[0], tt.want) {
					t.Errorf("lenient %v: %s = %d with %q, want %d", lenient, tt.body, status, got, want)
				}
			}
		})
	}
}

func TestOnlyALenientServerTakesUnknownFieldsAndModels(t *testing.T) {
	for body, strict := range map[string]int{fable(`"novel":1,`, hello): http.StatusBadRequest, fable(`"model":"claude-9",`, hello): http.StatusNotFound} {
		s := always(Say("Hi"))
		s.Lenient = true
		if status, _ := post(t, s, messages+"?beta=true", body); status != http.StatusOK || len(s.Violations()) > 0 {
			t.Errorf("lenient: %s = %d with %q, want an answer", body, status, s.Violations())
		}
		if status, _ := post(t, always(Say("Hi")), messages, body); status != strict {
			t.Errorf("strict: %s = %d, want %d", body, status, strict)
		}
	}
}

func TestThinkingIsBoundToAllBeforeIt(t *testing.T) {
	s := always(Say("Hi"))
	history := []string{hello}
	for range 3 {
		_, reply := post(t, s, messages, fable(`"system":"A",`, history...))
		history = append(history, `{"role":"assistant","content":`+reply.Get("content").Raw+`}`, hello)
	}
	const thoughtless = `{"role":"assistant","content":[{"type":"text","text":"Hi"}]}`
	for _, tt := range []struct {
		name, fields string
		at           int
		turn, want   string
	}{
		{name: "as it was"},
		{name: "a marker added", turn: user(`{"type":"text","text":"Hello","cache_control":{}}`)},
		{name: "the oldest thinking removed", at: 1, turn: thoughtless},
		{name: "the newest thinking removed", at: 5, turn: thoughtless},
		{name: "a gap", at: 3, turn: thoughtless, want: "bound to a different"},
		{name: "an edited message", turn: `{"role":"user","content":"Hullo"}`, want: "bound to a different"},
		{name: "another system prompt", fields: `"system":"B",`, want: "bound to a different"},
		{name: "another tool", fields: `"tools":[{"name":"a","input_schema":{"type":"object"}}],`, want: "bound to a different"},
		{name: "an edited signature", at: 1, turn: strings.Replace(history[1], ".0.", ".9.", 1), want: "invalid `signature`"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			edited := append([]string(nil), history...)
			edited[tt.at] = cmp.Or(tt.turn, edited[tt.at])
			_, reply := post(t, always(Say("Hi")), messages, fable(tt.fields+`"system":"A",`, edited...))
			if got := reply.Get("error.message").Str; (got == "") != (tt.want == "") || !strings.Contains(got, tt.want) {
				t.Errorf("error = %q, want %q", got, tt.want)
			}
		})
	}
}

func TestCachesHitOnlyAsTheVendorsDo(t *testing.T) {
	long := `{"role":"user","content":"` + strings.Repeat("word ", 1000) + `"}`
	const mark = `"cache_control":{},`
	far := user(strings.Repeat(`{"type":"text","text":"a"},`, 19) + `{"type":"text","text":"a"}`)
	for _, tt := range []struct {
		name, path, first, second string
		wait                      time.Duration
		hit                       bool
	}{
		{"within five minutes", messages, fable(mark, long), fable(mark, long, hello), 299 * time.Second, true},
		{"after five", messages, fable(mark, long), fable(mark, long, hello), 5 * time.Minute, false},
		{"within the hour", messages, fable(`"cache_control":{"ttl":"1h"},`, long), fable(mark, long), 59 * time.Minute, true},
		{"unmarked", messages, fable(``, long), fable(mark, long), 0, false},
		{"too short", messages, fable(mark, hello), fable(mark, hello), 0, false},
		{"beyond the look-back", messages, fable(mark, long), fable(mark, long, far), 0, false},
		{"another effort", messages, fable(mark, long), fable(mark+`"output_config":{"effort":"low"},`, long), 0, false},
		{"another model", messages, fable(mark, long), fable(mark+`"model":"claude-opus-5",`, long), 0, false},
		{"within thirty minutes", responses, luna(``, long), luna(``, long, hello), 29 * time.Minute, true},
		{"after thirty", responses, luna(``, long), luna(``, long, hello), 30 * time.Minute, false},
		{"another key", responses, luna(``, long), luna(`"prompt_cache_key":"k",`, long), 0, false},
		{"no breakpoint at the shared part", responses, luna(``, long, hello), luna(``, long, long), 0, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s, now := always(Say("Hi")), time.Now()
			s.Now = func() time.Time { return now }
			post(t, s, tt.path, tt.first)
			now = now.Add(tt.wait)
			post(t, s, tt.path, tt.second)
			if got := s.Requests()[1].Billed[0]; (got.CacheRead > 0) != tt.hit {
				t.Errorf("usage = %+v, want a hit: %v", got.Tokens, tt.hit)
			}
		})
	}
}

func TestEachFormatWritesACallAndItsUsage(t *testing.T) {
	turn := Patch("*** Begin Patch")
	turn.Usage = &event.Tokens{Input: 1, CacheRead: 2, Output: 3}
	for _, tt := range []struct{ path, body, pick, want string }{
		{messages, fable(``, hello), "[content.1.input.input,stop_reason,usage.input_tokens]", `["*** Begin Patch","tool_use",1]`},
		{messages + "/count_tokens", fable(``, hello), "input_tokens", `6`},
		{responses, luna(``, hello), "@reverse.0.response.[output.1.type,usage.input_tokens]", `["function_call",3]`},
		{
			responses, luna(``, `{"type":"additional_tools","tools":[{"type":"namespace","name":"edits","tools":[{"type":"custom","name":"apply_patch"}]}]}`, hello),
			"@reverse.0.response.output.1.[type,namespace,input]", `["custom_tool_call","edits","*** Begin Patch"]`,
		},
		{completions, `{"stream":true,"model":"m","stream_options":{"include_usage":true},"messages":[` + hello + `]}`, "[1.choices.0.delta.tool_calls.0.function.name,@reverse.0.usage.prompt_tokens]", `["apply_patch",3]`},
	} {
		if _, reply := post(t, always(turn), tt.path, tt.body); reply.Get(tt.pick).Raw != tt.want {
			t.Errorf("%s: %s of %s, want %s", tt.path, tt.pick, reply, tt.want)
		}
	}
}

func TestPlayers(t *testing.T) {
	cast := Cast{
		Orchestrator: Script(Say("brief"), Say("review")),
		Implementer:  Sequence(Say("one"), Say("two")),
		Verifier:     Script(Say("verdict")),
	}
	for _, tt := range []struct {
		tools string
		turns int
		want  string
	}{
		{"read implement", 1, "review"},
		{"read implement", 0, "brief"},
		{"apply_patch", 0, "one"},
		{"edit", 0, "two"},
		{"verdict", 0, "verdict"},
	} {
		if got := cast.Play(&Request{Tools: strings.Fields(tt.tools), Turns: tt.turns}); got.Text != tt.want {
			t.Errorf("turn %d with %s = %+v, want %s", tt.turns, tt.tools, got, tt.want)
		}
	}
	if got := cast.Play(&Request{Tools: []string{"report"}}); got.Calls[0].Name != "report" {
		t.Errorf("an absent scout = %+v, want an empty report", got)
	}
	for want, player := range map[string]Player{"no committer player": cast.Play, "no turn 1": Script()} {
		s := New(player)
		if status, _ := post(t, s, messages, fable(``, hello)); status != http.StatusBadRequest || !strings.Contains(s.Violations()[0], want) {
			t.Errorf("status %d with %q, want a violation that says %q", status, s.Violations(), want)
		}
	}
}

func TestCloseReleasesATurnThatWaitsAndChargesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := always(Turn{Text: "Hi", Before: func(r *Request) { <-r.Done() }})
		go post(t, s, messages, fable(``, hello))
		synctest.Wait()
		s.Close()
		synctest.Wait()
		if r := s.Requests()[0]; r.Wire != llm.Anthropic || len(r.Billed) != 0 {
			t.Errorf("request = %+v, want one that was not billed", r)
		}
	})
}
