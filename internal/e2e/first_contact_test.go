package e2e

import (
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bungyo/internal/agent"
	"bungyo/internal/agent/mcpclient"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
)

func TestEveryToolOfOursIsOneThatEveryProviderTakes(t *testing.T) {
	t.Parallel()
	checked := map[string]bool{}
	check := func(where, name, schema string) {
		checked[name] = true
		if !mcpclient.IsPortable(agent.Definition{Name: name, Schema: json.RawMessage(schema)}) {
			t.Errorf("%s: some provider would refuse %s: %s", where, name, schema)
		}
	}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "tools.json" {
			return err
		}
		data, err := os.ReadFile(path)
		for name, definition := range gjson.ParseBytes(data).Map() {
			if schema := definition.Get("schema"); schema.Exists() {
				check(path, name, schema.Raw)
			}
		}
		return err
	})
	w := newWorld(t, greeter(), greeting())
	w.run().exits(0)
	for _, r := range w.server.Requests() { // with the arguments that are added in code
		for _, tool := range gjson.GetBytes(r.Body, `tools.#(type!="custom")#`).Array() {
			check(r.Model, tool.Get("name").Str, tool.Get("parameters").Raw)
		}
		for _, tool := range gjson.GetBytes(r.Body, `tools.#(input_schema)#`).Array() {
			check(r.Model, tool.Get("name").Str, tool.Get("input_schema").Raw)
		}
	}
	for tool, err := range w.serve().Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		check("over MCP", tool.Name, asJSON(tool.InputSchema))
	}
	if err != nil || !checked["findings"] || !checked["wait"] {
		t.Errorf("checked only %v: %v", checked, err)
	}
}

// scoutedGreeting has a scout's report, and so much thinking that the review is a branch.
func scoutedGreeting() fakellm.Cast {
	cast := greeting()
	design := implement(greetBrief())
	design.Think = 3000
	design.Commentary = "The greeting is wrong."
	cast.Orchestrator = fakellm.Script(design, accept("d1"))
	cast.Scout = fakellm.Script(use("report", map[string]any{"answer": strings.Repeat("It is in greeting.txt. ", 80), "refs": []string{}}))
	return cast
}

// wantCachedReview checks that the review is a branch, and reads all of the design turn's prompt from the cache.
func wantCachedReview(t *testing.T, o outcome, requests []*fakellm.Request) {
	t.Helper()
	design, review := requests[len(requests)-2].Billed[0], requests[len(requests)-1].Billed[0]
	t.Logf("the design turn sent %d tokens, and the review read %d of its %d", design.Prompt(), review.CacheRead, review.Prompt())
	if review.CacheRead != design.Prompt() || review.Prompt() > design.Prompt()+1000 {
		t.Errorf("the design turn used %+v, and the review %+v", design.Tokens, review.Tokens)
	}
	lacks(t, "the notices", asJSON(all[event.Notice](o)), "cache", "going on without")
}

func TestOrchestratorsOnAChatGateway(t *testing.T) {
	t.Parallel()
	for _, lead := range []string{"anthropic/claude-fable-5", "kimi-k3"} {
		w := newWorld(t, greeter(), scoutedGreeting())
		w.configureProviders("[providers.router]\nbase_url = '%s/v1'\nwire = %q\nkey = %q\n", w.server.URL(), llm.Chat, fakellm.OpenAIKey)
		o := w.run("--orchestrator", "router/"+lead).exits(0)
		messages := gjson.GetBytes(w.requests(orchestrator)[1].Body, "messages")
		if lead == "kimi-k3" {
			contains(t, "the user's message", messages.Get(`#(role=="user")`).Raw, "It is in greeting.txt.", "+hello")
			continue
		}
		wantCachedReview(t, o, w.requests(orchestrator))
		contains(t, "the tool results", messages.Get(`#(role=="tool")#`).Raw, "It is in greeting.txt.", "+hello")
		lacks(t, "the user's messages", messages.Get(`#(role=="user")#`).Raw, "It is in greeting.txt.", "+hello")
	}
}

func TestTheOrchestratorsNotesAndBriefAreShownAsTheyAreWritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), scoutedGreeting())
	o := w.run().exits(0)
	drafts := slices.DeleteFunc(all[event.Step](o), func(s event.Step) bool { return s.Kind != event.Drafting })
	contains(t, "the steps", asJSON(drafts), "The greeting is wrong.", "writing the brief: "+greetBrief().Spec)
	wantCachedReview(t, o, w.requests(orchestrator))

	turn := newWorld(t, greeter(), scoutedGreeting()).thread(nil).send("make the change")
	contains(t, "what the editor was sent", turn.json, "agent_thought_chunk", "The greeting is wrong.", "writing the brief")
}

func TestFastDoublesOnlyWhatTheFastTierServed(t *testing.T) {
	t.Parallel()
	cast := greeting()
	worker := cast.Implementer
	cast.Implementer = func(r *fakellm.Request) fakellm.Turn {
		turn := worker(r)
		turn.Usage = &event.Tokens{Input: 10_000, Output: 1000}
		turn.Standard = r.Turns > 0
		return turn
	}
	w := newWorld(t, greeter(), cast)
	var costs []float64
	for _, e := range w.run("--fast", "--pair", "openai").exits(0).events {
		if u, ok := e.Body.(event.Usage); ok && e.Role == event.Implementer {
			costs = append(costs, math.Round(*u.CostUSD*1e6))
		}
	}
	if want := []float64{6400, 3200}; !slices.Equal(costs, want) {
		t.Errorf("the implementer's turns cost %v millionths of a dollar, want %v", costs, want)
	}
	for _, r := range w.server.Requests() {
		if fast := r.Tier == event.Priority; fast == r.Offers(orchestrator) {
			t.Errorf("%s was asked for the tier %q", r.Model, r.Tier)
		}
	}
	o := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(done)}).run("--fast", "--pair", "anthropic").exits(0)
	contains(t, "the notices", asJSON(all[event.Notice](o)), "--fast has no effect on anthropic/claude-haiku-5-5")
}
