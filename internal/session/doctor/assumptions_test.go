package doctor

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"bungyo/internal/config"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/provider"
)

// A quirk is how a server departs from what bungyo assumes.
type quirk struct {
	rejects string                   // a request that holds this, with an error that names it
	alters  func(body []byte) []byte // before the server reads it
	answers func(*fakellm.Turn)
}

// failingLines runs the live checks against a server with a quirk.
func failingLines(t *testing.T, q quirk) (subjects []string) {
	t.Helper()
	server := fakellm.New(func(r *fakellm.Request) fakellm.Turn {
		turn := fakellm.Say("ready")
		if r.Offers("apply_patch") {
			turn = fakellm.Patch("*** Begin Patch\n*** Add File: a.txt\n+hello\n*** End Patch")
		}
		if q.answers != nil {
			q.answers(&turn)
		}
		return turn
	})
	defer server.Close()
	quirky := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if q.rejects != "" && bytes.Contains(body, []byte(q.rejects)) {
			http.Error(w, q.rejects+": Extra inputs are not permitted", http.StatusBadRequest)
			return
		}
		if q.alters != nil {
			body = q.alters(body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		server.ServeHTTP(w, r)
	})
	cfg, err := config.Load("", append(server.Env(), "HOME="+t.TempDir(), "BUNGYO_BUDGET=0.50"), pflag.NewFlagSet("", pflag.ContinueOnError))
	if err != nil {
		t.Fatal(err)
	}
	found, _ := Models{Config: cfg, Connect: func(m config.Model) *provider.Client {
		e := server.Endpoint(llm.Wire(cfg.Providers[m.Provider].Wire))
		e.Transport = fakellm.Memory(quirky)
		return provider.New(e)
	}}.CheckAssumptions(t.Context())
	if violations := server.Violations(); len(violations) > 0 {
		t.Errorf("invalid requests: %v", violations)
	}
	for _, d := range found {
		if d.Health == Broken {
			subjects = append(subjects, d.Subject)
		}
	}
	return subjects
}

// losesMessages has the server find only the tools and the system prompt in its cache, for the requests that match.
func losesMessages(matches func(body gjson.Result) bool) quirk {
	return quirk{alters: func(body []byte) []byte {
		if matches(gjson.ParseBytes(body)) {
			body, _ = sjson.SetBytes(body, "tool_choice.type", "auto")
		}
		return body
	}}
}

func TestEachLiveCheckFailsOnAServerThatBreaksItsAssumption(t *testing.T) {
	for _, tt := range []struct {
		name  string
		quirk quirk
		want  string
	}{
		{"a sound server", quirk{}, ""},
		{"a keep-alive has a cache of its own", losesMessages(func(b gjson.Result) bool { return b.Get("max_tokens").Raw == "0" }), "keep-alive"},
		{"a branch misses the messages", losesMessages(func(b gjson.Result) bool { return b.Get("messages.#").Int() > 3 }), "review branch"},
		{"no fallback", quirk{rejects: `"fallbacks"`}, "orchestrator"},
		{"no streamed briefs", quirk{rejects: "eager_input_streaming"}, "orchestrator"},
		{"no notes", quirk{rejects: `"display"`}, "orchestrator"},
		{"no made-up calls", quirk{rejects: "tool_result"}, "orchestrator"},
		{"no cache key", quirk{rejects: "prompt_cache_key"}, "implementer"},
		{"no grammar", quirk{rejects: "grammar"}, "patch grammar, implementer"},
		{"the grammar is not enforced", quirk{answers: func(turn *fakellm.Turn) {
			if len(turn.Calls) > 0 {
				*turn = fakellm.Patch("hello")
			}
		}}, "patch grammar"},
		{"no counts", quirk{answers: func(turn *fakellm.Turn) { turn.NoUsage = len(turn.Calls) > 0 }}, "usage"},
		{"other prices", quirk{answers: func(turn *fakellm.Turn) { turn.Cost = new(0.01) }}, "prices"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := strings.Join(slices.Compact(failingLines(t, tt.quirk)), ", "); got != tt.want {
				t.Errorf("the lines that fail are %q, want %q", got, tt.want)
			}
		})
	}
}
